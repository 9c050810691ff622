#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "base/error.hpp"
#include "onesided/space.hpp"

namespace tutti::win {

// A lock that a process holds or waits for.
struct Claim {
  int rank;  // kAnySource for all
  bool exclusive;
};

// For deadlock reports: what the calling thread waits for, if that is a lock.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local const Claim* awaited_claim = nullptr;

// Which ranks of a window this process may access, and the calls that change it. A call out of place fails with
// rma_sync and changes nothing.
class Epochs {
 public:
  Epochs(Comm& comm, onesided::Space& space);

  // False for a rank that is out of range, and for the first access after a fence.
  bool is_open(int rank) const {
    if (static_cast<unsigned>(rank) >= size_) return false;
    return kind() >= Kind::fence || hold(rank) >= Hold::started;
  }
  bool is_locked(int rank) const {
    if (static_cast<unsigned>(rank) >= size_) return false;
    return kind() >= Kind::lock_all || hold(rank) >= Hold::shared;
  }

  // Like is_open, but the first access after a fence opens its epoch.
  bool try_access(int rank);
  // kProcNull stands for any rank.
  void check_locked(int rank) const;
  void check_closed() const;

  void fence(int assertions);

  void post(const Group& origins, int assertions);
  void start(const Group& targets, int assertions);
  void complete();
  void wait();
  bool test();
  bool may_stop_waiting() const;

  void lock(int rank, bool exclusive, int assertions);
  void unlock(int rank);
  void lock_all(int assertions);
  void unlock_all();
  std::vector<Claim> held_claims() const;

 private:
  // A fence opens an epoch only if an access follows it.
  enum class Kind : std::uint8_t { none, after_fence, start, locks, fence, lock_all };
  enum class Hold : std::uint8_t { none, waiting, started, shared, exclusive, unchecked };

  Kind kind() const { return kind_.load(std::memory_order_relaxed); }
  Hold hold(int rank) const { return holds_[rank].load(std::memory_order_relaxed); }

  void check_no_access_epoch() const;
  void check_exposed() const;
  void enter(Kind kind);
  std::vector<int> ranks_of(const Group& group) const;
  void signal(int rank, int tag);
  std::optional<Error> acquire(Claim claim, bool holds_others);
  void forget_lock(int rank);

  const unsigned size_;
  std::atomic<Kind> kind_{Kind::none};
  std::unique_ptr<std::atomic<Hold>[]> holds_;
  Comm& comm_;
  onesided::Space& space_;

  std::mutex guard_;  // of changes to the kind and the holds; never held while waiting
  int lock_count_ = 0;
  std::atomic<bool> holds_all_{false};
  std::vector<int> targets_;

  std::atomic<bool> exposed_{false};
  std::vector<Request*> completions_;
};

}  // namespace tutti::win
