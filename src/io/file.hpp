#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "io/access.hpp"
#include "io/shared_pointer.hpp"
#include "io/tuning.hpp"
#include "object/annotations.hpp"

namespace tutti {

class Request;

// An open file. Offsets count etypes of the view. A collective call that fails does so on every rank.
class File : public Object<File> {
 public:
  // These are collective.
  static Ref<File> open(Comm& comm, std::string_view name, int mode, const Hints& hints);
  void close();
  void sync();
  void resize(Count size);
  void preallocate(Count size);
  void set_atomic(bool atomic);
  void set_hints(const Hints& hints);
  void set_view(Count displacement, const Datatype& etype, const Datatype& filetype, std::string_view representation);
  void seek_shared(Count offset, int whence);

  void seek(Count offset, int whence);
  Count pointer() const;
  Count shared_pointer() { return shared_pointer_->get(); }

  // Checks a read or write, which has no position yet.
  io::Access describe(io::Direction direction, const void* base, Count count, const Datatype& type) const;
  // These give it one, and move the pointer that they use past it.
  io::Access at(Count offset, io::Access access) const;
  io::Access at_pointer(io::Access access);
  io::Access at_shared_pointer(io::Access access);
  // Collective: the ranks' accesses follow one another from the shared pointer.
  io::Access in_rank_order(io::Access access);

  Comm& comm() const { return *comm_; }
  int mode() const { return mode_; }
  bool is_atomic() const { return atomic_; }
  bool always_locks() const { return always_locks_; }
  Hints hints() const;
  std::shared_ptr<const io::View> view() const;
  std::shared_ptr<const io::Tuning> tuning() const;
  io::Storage& storage() { return storage_; }

  // Closing and synchronising wait for nonblocking operations, whose requests the program may have freed.
  void begin_operation() { ++operations_; }
  void end_operation();

  // The split collective that has begun and not ended.
  struct Split {
    std::string_view name;
    Request* request;
  };
  std::optional<Split> split;

  Annotations annotations{{ObjectKind::file, index()}};

 private:
  void open_storage(const std::string& path, const Hints& hints);
  void wait_for_operations() const;
  void change_size(Count size, void (io::Storage::*change)(Count));
  void check_seekable() const;
  void check_writable() const;
  Count seek_target(Count current, Count offset, int whence) const;

  Ref<Comm> comm_;
  int mode_ = 0;
  io::Storage storage_;
  std::string path_to_delete_;  // at rank 0
  bool always_locks_ = false;
  std::atomic<bool> atomic_{false};
  std::atomic<int> operations_{0};
  std::atomic<Count> pointer_{0};
  std::optional<io::SharedPointer> shared_pointer_;

  mutable std::mutex mutex_;  // for the rest
  std::shared_ptr<const io::View> view_ = std::make_shared<io::View>();
  std::shared_ptr<const io::Tuning> tuning_ = std::make_shared<io::Tuning>();
  Hints noted_hints_;
};

}  // namespace tutti
