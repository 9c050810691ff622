// A queue lock: PEs are served in the order in which they came, and each waits on its own memory.
#include <atomic>

#include "shmem/entry.hpp"
#include "shmem/quiet.hpp"
#include "shmem/waits.hpp"

namespace tutti::shmem {
namespace {

using onesided::WordOp;

// The lock's `long` is two words, which are zero while it is free. The first, at one PE, names the last PE in the
// queue. The second, at each PE, names its successor and says whether its own turn has come.
class QueueLock {
 public:
  explicit QueueLock(long* lock)
      : place_{locate(SHMEM_CTX_DEFAULT, lock, sizeof *lock, 0)},
        own_pe_{place_.space.comm().rank},
        home_{static_cast<int>(place_.offset / sizeof *lock % symmetric.pe_count)},
        own_link_{reinterpret_cast<std::uint32_t*>(lock)[1]} {}

  void take() {
    const std::uint32_t ahead = update_tail(WordOp::swap, name_of(own_pe_));
    if (ahead == kNobody) return;
    if (ahead == name_of(own_pe_)) fail(ErrorClass::rma_sync, "This PE holds the lock already, or waits for it.");
    tell(ahead, name_of(own_pe_));
    wait_on_memory([&] { return (own_link_.load() & kGranted) != 0; });
  }

  bool try_take() { return update_tail(WordOp::compare_swap, name_of(own_pe_), kNobody) == kNobody; }

  void release() {
    if (inspect::is_on()) [[unlikely]]
      inspect::unlock(place_, home_);
    if (successor() == kNobody) {
      const std::uint32_t last = update_tail(WordOp::compare_swap, kNobody, name_of(own_pe_));
      if (last == kNobody) fail(ErrorClass::rma_sync, "The lock is not held. Call shmem_set_lock first.");
      if (last != name_of(own_pe_)) wait_on_memory([&] { return successor() != kNobody; });
    }
    const std::uint32_t next = own_link_.exchange(0) & ~kGranted;
    if (next != kNobody) tell(next, kGranted);
  }

  void show_taken() const {
    if (inspect::is_on()) [[unlikely]]
      inspect::lock(place_, home_);
  }

 private:
  static constexpr std::uint32_t kNobody = 0;
  static constexpr std::uint32_t kGranted = 1U << 31;
  static constexpr std::uint8_t kWidth = sizeof(std::uint32_t);

  static std::uint32_t name_of(int pe) { return pe + 1; }
  std::uint32_t successor() const { return own_link_.load() & ~kGranted; }

  std::uint32_t update_tail(WordOp op, std::uint32_t operand, std::uint32_t expected = 0) const {
    return place_.space.fetch(home_, place_.offset, {op, kWidth, operand, expected});
  }
  void tell(std::uint32_t name, std::uint32_t bits) const {
    place_.space.update(static_cast<int>(name) - 1, place_.offset + kWidth, {WordOp::bit_or, kWidth, bits}, nullptr);
    engine::flush_held_frames();
  }

  Remote place_;
  int own_pe_;
  int home_;
  std::atomic_ref<std::uint32_t> own_link_;
};

}  // namespace

void tutti_shmem_set_lock(call_site site, long* lock) {
  serve(site, [&] {
    QueueLock queue{lock};
    queue.take();
    queue.show_taken();
  });
}

int tutti_shmem_test_lock(call_site site, long* lock) {
  return serve(site, [&] {
    if (QueueLock queue{lock}; queue.try_take()) {
      queue.show_taken();
      return 0;
    }
    engine::progress_politely();
    return 1;
  });
}

void tutti_shmem_clear_lock(call_site site, long* lock) {
  serve(site, [&] {
    quiet();
    QueueLock{lock}.release();
  });
}

}  // namespace tutti::shmem
