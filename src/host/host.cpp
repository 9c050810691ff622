#include "host/host.hpp"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <vector>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "os/random.hpp"

namespace tutti::host {
namespace {

using CopyCall = ssize_t (*)(pid_t, const iovec*, unsigned long, const iovec*, unsigned long, unsigned long);

std::size_t residents_size(std::size_t ranks) { return round_up(ranks * sizeof(Resident), os::page_size()); }

std::size_t receipts_size(std::size_t ranks) { return round_up(ranks * ranks * sizeof(Receipts), os::page_size()); }
std::size_t notices_size(std::size_t ranks) { return round_up(ranks * sizeof(Notices), os::page_size()); }

// The part of a list of runs that is still to be copied.
class Runs {
 public:
  explicit Runs(std::span<const iovec> runs) : rest_{runs} { advance(0); }

  bool empty() const { return rest_.empty(); }
  // After a call has stopped inside a run, the rest of that run goes alone.
  const iovec* data() const { return cut_ ? &first_ : rest_.data(); }
  std::size_t size() const { return cut_ ? 1 : std::min<std::size_t>(rest_.size(), IOV_MAX); }

  void advance(std::size_t bytes) {
    if (cut_) bytes += rest_[0].iov_len - first_.iov_len;
    for (; !rest_.empty() && bytes >= rest_[0].iov_len; rest_ = rest_.subspan(1)) bytes -= rest_[0].iov_len;
    cut_ = bytes > 0;
    if (cut_) first_ = {static_cast<std::byte*>(rest_[0].iov_base) + bytes, rest_[0].iov_len - bytes};
  }

 private:
  std::span<const iovec> rest_;
  iovec first_{};
  bool cut_ = false;
};

// One call moves at most IOV_MAX runs and 2 GiB.
bool copy_runs(CopyCall call, pid_t pid, Runs local, Runs remote) {
  while (!local.empty() && !remote.empty()) {
    const ssize_t moved = call(pid, local.data(), local.size(), remote.data(), remote.size(), 0);
    if (moved <= 0) return false;
    local.advance(static_cast<std::size_t>(moved));
    remote.advance(static_cast<std::size_t>(moved));
  }
  return true;
}

}  // namespace

void Resident::call_helper() {
  helper_calls.fetch_add(1);
  os::futex_wake_all(helper_calls);
}

Host::Host(const std::vector<int>& ranks, int own_rank, const Seating& seating, int descriptor, std::size_t queue_bytes,
           pid_t ancestor)
    : ranks_{ranks},
      seating_{seating},
      own_place_{place_of(PeerId{own_rank})},
      memory_{descriptor, residents_size(ranks.size()) + receipts_size(ranks.size()) + notices_size(ranks.size()) +
                              ranks.size() * queue_bytes},
      residents_{reinterpret_cast<Resident*>(memory_.fixed_part())},
      receipts_{reinterpret_cast<Receipts*>(memory_.fixed_part() + residents_size(ranks.size()))},
      notices_{reinterpret_cast<Notices*>(reinterpret_cast<std::byte*>(receipts_) + receipts_size(ranks.size()))},
      queues_{reinterpret_cast<std::byte*>(notices_) + notices_size(ranks.size())},
      access_{std::make_unique<std::atomic<Access>[]>(ranks_.size())} {
  if (size() > UINT16_MAX) fail(ErrorClass::other, "A host can hold at most {} ranks of one job.", UINT16_MAX);
  if (!setting("TUTTI_SINGLE_COPY").flag()) std::fill_n(access_.get(), size(), Access::refused);
  access_[own_place_] = Access::allowed;
  // Where Yama lets only ancestors trace, and so copy, this admits the named one's descendants. Elsewhere it fails.
  if (size() > 1 && ancestor != 0) prctl(PR_SET_PTRACER, ancestor, 0, 0, 0);
  cookie_ = os::random_value<std::uint64_t>();
  self().cookie = cookie_;
  self().cookie_address = reinterpret_cast<std::uint64_t>(&cookie_);
  self().pid.store(getpid(), std::memory_order_release);
}

int Host::place_of(PeerId peer) const {
  const auto guess = static_cast<std::size_t>(to_int(peer) - ranks_[0]);
  if (guess < ranks_.size() && ranks_[guess] == to_int(peer)) [[likely]]
    return static_cast<int>(guess);
  const auto found = std::lower_bound(ranks_.begin(), ranks_.end(), to_int(peer));
  return found != ranks_.end() && *found == to_int(peer) ? static_cast<int>(found - ranks_.begin()) : -1;
}

void Host::keep_near(MutableBytes memory) const {
  std::array<std::uint64_t, 16> nodes{};
  unsigned node = 0;
  const bool has_choice = seating_.map.objects(Level::numa).size() > 1 && seat(own_place_).domain >= 0;
  if (!has_choice || syscall(SYS_getcpu, nullptr, &node, nullptr) != 0 || node >= 64 * nodes.size()) return;
  nodes[node / 64] = std::uint64_t{1} << node % 64;
  // On shared memory the policy belongs to the file's pages. It is only a wish, so a refusal does not matter.
  const auto start = reinterpret_cast<std::uintptr_t>(memory.data()) / os::page_size() * os::page_size();
  syscall(SYS_mbind, start, memory.size(), MPOL_PREFERRED, nodes.data(), 64 * nodes.size() + 1, 0);
}

bool Host::can_copy(int place) {
  Access access = access_[place].load(std::memory_order_relaxed);
  if (access == Access::untried) [[unlikely]] {
    const Resident& peer = resident(place);
    if (peer.pid.load(std::memory_order_acquire) == 0) return false;
    std::uint64_t seen = ~peer.cookie;
    // A filter may refuse one call and not the other, so write the cookie back too.
    const bool works = read(place, std::as_writable_bytes(std::span{&seen, 1}), peer.cookie_address) &&
                       seen == peer.cookie && write(place, bytes_of(seen), peer.cookie_address);
    access = works ? Access::allowed : Access::refused;
    access_[place].store(access, std::memory_order_relaxed);
  }
  return access == Access::allowed;
}

bool Host::read(int place, MutableBytes to, std::uint64_t from) const {
  if (place == own_place_) {
    std::memcpy(to.data(), reinterpret_cast<const std::byte*>(from), to.size());
    return true;
  }
  const iovec local{to.data(), to.size()};
  const iovec remote{reinterpret_cast<void*>(from), to.size()};
  return read(place, {&local, 1}, {&remote, 1});
}

bool Host::write(int place, Bytes from, std::uint64_t to) const {
  if (place == own_place_) {
    std::memcpy(reinterpret_cast<std::byte*>(to), from.data(), from.size());
    return true;
  }
  const iovec local{const_cast<std::byte*>(from.data()), from.size()};
  const iovec remote{reinterpret_cast<void*>(to), from.size()};
  return write(place, {&local, 1}, {&remote, 1});
}

bool Host::read(int place, std::span<const iovec> to, std::span<const iovec> from) const {
  return copy_runs(process_vm_readv, resident(place).pid, Runs{to}, Runs{from});
}

bool Host::write(int place, std::span<const iovec> from, std::span<const iovec> to) const {
  return copy_runs(process_vm_writev, resident(place).pid, Runs{from}, Runs{to});
}

}  // namespace tutti::host
