#pragma once

#include <sys/uio.h>

#include <atomic>
#include <mutex>
#include <string>

#include "base/types.hpp"
#include "io/lustre.hpp"
#include "os/descriptor.hpp"

namespace tutti::io {

enum class Direction { read, write };

// Bytes of a file, from `begin` to just before `end`.
struct Range {
  Count begin = 0;
  Count end = 0;

  Count size() const { return end - begin; }
};

// The path in a name that may begin with a file system's prefix, such as "ufs:". Any other colon is part of the path.
std::string path_of(std::string_view name);

void remove_file(const std::string& path);

// One process's descriptor of a file. Every failure names the file and gives the system's reason.
class Storage {
 public:
  // `flags` and `permissions` are those of open(2).
  void open(const std::string& path, int flags, int permissions);
  void close();

  const std::string& path() const { return path_; }
  bool is_on_nfs() const { return is_on_nfs_; }
  Striping striping() const { return striping_of(descriptor_.get()); }
  Count size() const;
  void resize(Count size);
  void preallocate(Count size);
  // Returns once all that this process has written is on the device, and reports the errors of delayed writes.
  void sync();
  // Later reads see what other hosts have synchronised by now.
  void forget_cached() const;

  // These go on after short transfers and signals, so they return less than was asked only at the end of the file.
  // The first changes `memory`.
  Count transfer(Direction direction, std::span<iovec> memory, Count offset);
  Count transfer(Direction direction, const std::byte* memory, Range range);

  // Keeps out other processes' conflicting locks, and this process's other threads.
  class Lock {
   public:
    Lock(Storage& storage, Direction direction, Range range);
    Lock(const Lock&) = delete;
    ~Lock();

   private:
    bool set(short type) const;

    Storage& storage_;
    Range range_;
    std::lock_guard<std::mutex> turn_;
  };

 private:
  void check(bool succeeded, std::string_view action) const;

  std::string path_;
  os::Descriptor descriptor_;
  bool is_on_nfs_ = false;
  std::atomic<bool> changed_{false};
  std::mutex lock_turn_;
};

}  // namespace tutti::io
