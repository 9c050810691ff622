#pragma once

#include <atomic>

namespace tutti::engine {

// Costs its owner, the first program thread to take it, only plain stores. Any other thread pays for a remote
// barrier, and after a few visits by program threads the bias is dropped. It is not recursive.
class BiasedLock {
 public:
  // Where remote barriers are refused, no lock is ever biased.
  static inline bool bias_allowed = false;
  // The library's own threads call this first: they only visit.
  static void never_own();

  void lock() {
    if (!enter_as_owner()) [[unlikely]]
      lock_slowly();
  }
  bool try_lock() { return enter_as_owner() || try_lock_slowly(); }

  void unlock() {
    if (held_slowly_) [[unlikely]]
      return unlock_slowly();
    leave_as_owner();
  }

  // The cheap way alone. False if this thread is not the owner, or another wants the lock.
  bool enter_as_owner() {
    if (favoured_.load(std::memory_order_relaxed) != this_thread()) [[unlikely]]
      return false;
    owner_inside_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // a visitor's remote barrier makes this a fence
    if (favoured_.load(std::memory_order_acquire) == this_thread()) [[likely]]
      return true;
    leave_as_owner();
    return false;
  }
  void leave_as_owner() { owner_inside_.store(false, std::memory_order_release); }

 private:
  static const void* this_thread() { return __builtin_thread_pointer(); }

  bool take();
  void lock_slowly();
  bool try_lock_slowly();
  void suspend_bias();
  void unlock_slowly();

  std::atomic<const void*> favoured_{};  // the owner, while nobody else wants the lock
  std::atomic<bool> owner_inside_{};
  std::atomic<bool> taken_{};  // the ordinary lock, which guards the rest
  bool held_slowly_ = false;
  int visits_ = 0;
  const void* owner_ = nullptr;  // never changes once set, since two owners would share owner_inside_
};

}  // namespace tutti::engine
