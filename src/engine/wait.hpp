#pragma once

#include <span>

#include "engine/request.hpp"
#include "os/clock.hpp"

namespace tutti::engine {

// What a wait is for. It is read only once the wait has become long.
struct Awaited {
  std::span<Request* const> requests;  // may hold nulls and finished ones
  bool any = false;                    // one of them is enough

  // For a wait with no requests. If it names a communicator, a revoke or a lost member makes the wait fail.
  Need need;
  // Nobody rings the doorbell for it, as with a store to the user's memory, so sleeps are short.
  bool unannounced = false;
};

// Chooses how this process waits. Call it before any wait or doorbell.
void plan_waits(bool crowded);

// Polls every lane and advances its tasks once. True if anything happened. Never call it under a lane's lock.
bool progress();

// The same for a call that tests and returns: after some empty polls it lets other ranks run, and calls for help.
bool progress_politely();
// The same, where the tools may hear what a program that does nothing but test is waiting for.
bool progress_politely(const Awaited& awaited);

// Sends what transports have held back for coalescing.
inline constinit std::atomic<bool> frames_held{false};
inline void flush_held_frames() {
  if (frames_held.load(std::memory_order_relaxed)) [[unlikely]]
    progress();
}

inline constexpr os::Nanoseconds kStallPeriod = 250 * os::kMillisecond;

// Tells the host's other ranks that this one would answer at once.
struct Attentive {
  Attentive() { own_waiting_hint->store(true, std::memory_order_relaxed); }
  Attentive(const Attentive&) = delete;
  ~Attentive() { own_waiting_hint->store(false, std::memory_order_relaxed); }
};

// The one way to wait: poll, then yield, then sleep.
class Waiter {
 public:
  explicit Waiter(const Awaited& awaited) : awaited_{awaited} {}
  Waiter(const Waiter&) = delete;
  ~Waiter() {
    if (has_armed_) [[unlikely]]
      end_long_wait();
  }

  // Call between looks at the condition.
  void step();

 private:
  bool poll();
  void idle();
  void nudge_if_due(os::Nanoseconds waited);
  void sleep();
  void fail_if_hopeless() const;
  void end_long_wait() const;

  [[no_unique_address]] Attentive attentive_;
  const Awaited& awaited_;
  std::uint32_t empty_polls_ = 0;
  std::uint32_t ticket_ = 0;  // from arming the doorbell
  os::Nanoseconds grace_ends_ = 0;
  os::Nanoseconds idle_since_ = 0;
  os::Nanoseconds last_stall_ = 0;
  bool nudged_ = false;
  bool has_armed_ = false;
  bool stalled_ = false;
};

template <class Condition>
void wait_until(Condition holds, const Awaited& awaited) {
  if (holds()) return;
  Waiter waiter{awaited};
  do {
    waiter.step();
  } while (!holds());
}

inline void wait(Request& request) {
  Request* const one = &request;
  wait_until([&] { return request.is_done(); }, {.requests = {&one, 1}});
}

}  // namespace tutti::engine
