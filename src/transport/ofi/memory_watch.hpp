#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "os/descriptor.hpp"

namespace tutti::transport::ofi {

struct AddressRange {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  bool contains(AddressRange other) const { return begin <= other.begin && other.end <= end; }
  bool overlaps(AddressRange other) const { return begin < other.end && other.begin < end; }
  std::size_t size() const { return end - begin; }
};

// Hears from the kernel, through userfaultfd, when addresses stop meaning the pages that they meant: munmap, mremap,
// madvise, brk, or mmap over them. There is one for the process, and any thread may use it. Its thread starts on
// first use.
class MemoryWatch {
 public:
  // Null where the kernel refuses.
  static MemoryWatch* get();

  // False if changes to that memory could go unheard.
  bool watch(AddressRange range);

  // What has changed since the caller had `seen` so many changes. Nothing, if a change is under way whose place is not
  // known yet.
  std::optional<std::vector<AddressRange>> take_changes(std::uint64_t& seen);

 private:
  bool start();
  void listen();
  void note(AddressRange changed);

  os::Descriptor events_;  // open while the thread runs
  os::Descriptor wake_;
  bool hears_kernel_faults_ = false;

  // Whoever frees watched memory waits in the kernel, perhaps inside malloc, until the listener has read the event.
  // So nothing may allocate or free under this lock.
  std::mutex mutex_;
  std::array<AddressRange, 64> changes_;
  std::uint64_t change_count_ = 0;  // the latest are kept
};

}  // namespace tutti::transport::ofi
