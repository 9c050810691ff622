#include "transport/ofi/memory_watch.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>

#include "base/immortal.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "os/mapping.hpp"
#include "os/thread.hpp"

namespace tutti::transport::ofi {
namespace {

// The whole mappings that the range lies in, if all are private and anonymous: a file's pages can change from outside.
// Watching part of a mapping would split it in two, and the program's mremap of the whole would then fail.
std::optional<AddressRange> mappings_around(AddressRange range) {
  const std::string maps = os::read_file("/proc/self/maps").value_or("");
  std::optional<AddressRange> around;
  for (const std::string_view line : split(maps, "\n")) {
    AddressRange mapping;
    std::uintmax_t inode = 0;
    const int fields = std::sscanf(std::string{line}.c_str(), "%" SCNxPTR "-%" SCNxPTR " %*s %*s %*s %ju",
                                   &mapping.begin, &mapping.end, &inode);
    if (fields != 3 || !mapping.overlaps(range)) continue;
    if (inode != 0) return std::nullopt;
    around = AddressRange{around ? around->begin : mapping.begin, mapping.end};
    if (mapping.end >= range.end) break;
  }
  return around;
}

bool is_nearly_all_there(AddressRange mappings) {
  constexpr int kMostMissing = 16;
  std::vector<unsigned char> pages(mappings.size() / os::page_size());
  return mincore(reinterpret_cast<void*>(mappings.begin), mappings.size(), pages.data()) == 0 &&
         std::ranges::count_if(pages, [](unsigned char page) { return (page & 1) == 0; }) <= kMostMissing;
}

void supply_zeros(int events, std::uint64_t address) {
  uffdio_zeropage page{.range = {address / os::page_size() * os::page_size(), os::page_size()}};
  if (ioctl(events, UFFDIO_ZEROPAGE, &page) != 0) ioctl(events, UFFDIO_WAKE, &page.range);  // to try again
}

}  // namespace

MemoryWatch* MemoryWatch::get() {
  static Immortal<MemoryWatch> watch;
  // With a copy open in a child, closing ours would not end the events, and munmap would wait for ever.
  static bool is_possible = pthread_atfork(nullptr, nullptr, [] { watch->events_ = {}; }) == 0;
  static std::mutex starting;
  const std::lock_guard hold{starting};
  is_possible = is_possible && (watch->events_ || watch->start());
  return is_possible ? &*watch : nullptr;
}

bool MemoryWatch::start() {
  // Asking only for faults in user mode needs no privilege.
  constexpr int kUserModeOnly = 1;
  const auto open_with = [](int flags) {
    return os::Descriptor{static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | flags))};
  };
  os::Descriptor events = open_with(0);
  hears_kernel_faults_ = static_cast<bool>(events);
  if (!events) events = open_with(kUserModeOnly);
  uffdio_api api{.api = UFFD_API,
                 .features = UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE | UFFD_FEATURE_EVENT_REMAP};
  wake_ = os::Descriptor{eventfd(0, EFD_CLOEXEC)};
  if (!events || !wake_ || ioctl(events.get(), UFFDIO_API, &api) != 0) return false;
  events_ = std::move(events);
  note({0, UINTPTR_MAX});  // nobody has listened until now
  os::start_thread(
      "tutti-unmaps", [this] { listen(); }, [this] { eventfd_write(wake_.get(), 1); });
  return true;
}

// The mode is write protection, of which none is ever applied: so there are events, but no faults to serve.
bool MemoryWatch::watch(AddressRange range) {
  const std::optional<AddressRange> whole = mappings_around(range);
  if (!whole || !whole->contains(range)) return false;
  uffdio_register request{.range = {whole->begin, whole->size()}, .mode = UFFDIO_REGISTER_MODE_WP};
  if (ioctl(events_.get(), UFFDIO_REGISTER, &request) == 0) return true;
  // Without that mode, as on Arm before Linux 6.10, the listener must serve each first touch of a page: the kernel's
  // too, or a read into it would fail. So this is only for memory that is in use all over, which no stack is.
  request.mode = UFFDIO_REGISTER_MODE_MISSING;
  return errno == EINVAL && hears_kernel_faults_ && is_nearly_all_there(*whole) &&
         ioctl(events_.get(), UFFDIO_REGISTER, &request) == 0;
}

void MemoryWatch::listen() {
  pollfd sources[]{{.fd = events_.get(), .events = POLLIN}, {.fd = wake_.get(), .events = POLLIN}};
  while (sources[1].revents == 0) {
    poll(sources, 2, -1);
    // Reading lets the other thread go on. With the lock held, nobody can ask for changes before this one is noted.
    const std::lock_guard hold{mutex_};
    uffd_msg event{};
    if (read(events_.get(), &event, sizeof event) != sizeof event) continue;
    if (event.event == UFFD_EVENT_PAGEFAULT) {
      supply_zeros(events_.get(), event.arg.pagefault.address);
    } else if (event.event == UFFD_EVENT_REMAP) {
      note({event.arg.remap.from, event.arg.remap.from + event.arg.remap.len});
    } else {
      note({event.arg.remove.start, event.arg.remove.end});
    }
  }
  events_ = {};
}

void MemoryWatch::note(AddressRange changed) { changes_[change_count_++ % changes_.size()] = changed; }

std::optional<std::vector<AddressRange>> MemoryWatch::take_changes(std::uint64_t& seen) {
  // Between an unmapping and its event, a third thread can already map the same addresses again. During that
  // time the kernel answers EAGAIN to this request, which is otherwise invalid.
  uffdio_zeropage empty{};
  if (ioctl(events_.get(), UFFDIO_ZEROPAGE, &empty) != 0 && errno == EAGAIN) return std::nullopt;

  std::unique_lock hold{mutex_};
  const auto changes = changes_;
  std::uint64_t next = std::exchange(seen, change_count_);
  hold.unlock();
  if (seen - next > changes.size()) return std::vector<AddressRange>{{0, UINTPTR_MAX}};
  std::vector<AddressRange> fresh;
  while (next < seen) fresh.push_back(changes[next++ % changes.size()]);
  return fresh;
}

}  // namespace tutti::transport::ofi
