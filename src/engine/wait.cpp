#include "engine/wait.hpp"

#include <sched.h>

#include <algorithm>

#include "engine/failure.hpp"
#include "engine/lane.hpp"
#include "engine/observer.hpp"
#include "engine/peers.hpp"
#include "engine/threads.hpp"
#include "engine/yielding.hpp"

namespace tutti::engine {
namespace {

using host::Doorbell;
using os::kMicrosecond;
using os::kMillisecond;
using os::Nanoseconds;

// Waking takes tens of microseconds, so a wait this long can afford to sleep.
constexpr Nanoseconds kSleepAfter = 2 * kMillisecond;
// Later polls leave the core to its other hardware thread in between.
constexpr std::uint32_t kEagerPolls = 16;
constexpr std::uint32_t kPollsPerRound = 32;

bool host_is_crowded = false;

struct ThreadState {
  std::uint32_t polls = 0;
  std::uint32_t empty_tests = 0;
  Nanoseconds last_nudge = 0;  // in a test
  Nanoseconds last_gave_way = 0;
  Nanoseconds polling_since = 0;  // or since the tools last heard of it
  std::uint32_t tests_reported = 0;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadState thread;

inline bool poll_lane(Lane& lane) {
  // Another thread is inside, and may leave without polling: so this is no time to sleep.
  if (!lane.try_lock()) [[unlikely]] {
    sched_yield();
    // It may be the library's own, which runs no tasks, and a test must see what has arrived already.
    if (!lane.tasks.is_empty()) lane.tasks.advance();
    return true;
  }
  bool worked = lane.poll();
  lane.unlock();
  rouse_watcher();
  if (!lane.tasks.is_empty()) worked |= lane.tasks.advance();
  return worked;
}

// Where ranks take turns, a peer is more likely waiting for a core than computing.
Nanoseconds nudge_delay() { return host_is_crowded ? 2 * kSleepAfter : 200 * kMicrosecond; }

void nudge_peers() {
  for_each_lane([](Lane& lane) { lane.nudge_peers(); });
}

[[gnu::noinline]] void give_way_in_test() {
  constexpr Nanoseconds kOnlyPolling = 100 * kMicrosecond;
  const Nanoseconds now = os::now();
  if (!yields_are_dear(now)) return yield(now);
  // A yield would lose a whole time slice to a task that computes, whereas a sleeper gets the core back when woken.
  if (!host_is_crowded || now - std::exchange(thread.last_gave_way, now) > kOnlyPolling) return;
  ++armed_threads;
  const std::uint32_t ticket = own_doorbell->arm();
  if (!progress()) own_doorbell->sleep(ticket, 2 * kOnlyPolling);
  --armed_threads;
  note_waking(thread.last_gave_way = os::now());
}

// By the clock, since a program may test once in a nanosecond or once in a second.
[[gnu::noinline]] void nudge_in_test(bool has_worked) {
  const Nanoseconds now = os::now();
  if (now - thread.last_nudge < (has_worked ? 2 * kSleepAfter : nudge_delay())) return;
  thread.last_nudge = now;
  answers_are_due.store(false, std::memory_order_relaxed);
  for_each_lane([](Lane& lane) {
    lane.nudge_peers();
    if (lane.has_backlog()) answers_are_due.store(true, std::memory_order_relaxed);
  });
}

constexpr std::uint32_t kTestsPerLook = 16;

[[gnu::noinline]] void note_empty_tests(const Awaited& awaited) {
  const Nanoseconds now = os::read_clock(CLOCK_MONOTONIC_COARSE);
  const bool has_just_begun = thread.empty_tests == kTestsPerLook;
  if (!has_just_begun && now - thread.polling_since < kStallPeriod) return;
  thread.polling_since = now;
  const std::uint32_t tests = thread.empty_tests - std::exchange(thread.tests_reported, thread.empty_tests);
  if (Observer* tools = observer; tools && !has_just_begun) tools->on_polling(awaited, tests);
}

const Comm* comm_of(const Awaited& awaited) {
  return !awaited.requests.empty() && awaited.requests[0] ? awaited.requests[0]->comm.get() : awaited.need.comm;
}

}  // namespace

void plan_waits(bool crowded) { host_is_crowded = Doorbell::wakers_fence = crowded; }

[[gnu::flatten]] bool progress() {
  frames_held.store(false, std::memory_order_relaxed);
  bool worked = false;
  for (int number = 0, limit = lane_limit.load(std::memory_order_relaxed); number < limit; ++number) {
    if (Lane* lane = open_lanes[number].load(std::memory_order_acquire)) worked |= poll_lane(*lane);
  }
  return worked;
}

[[gnu::flatten]] bool progress_politely() {
  const bool has_worked = progress();
  if (answers_are_due.load(std::memory_order_relaxed)) [[unlikely]]
    nudge_in_test(has_worked);
  if (has_worked) {
    thread.empty_tests = 0;
    return true;
  }
  // A program may test between steps of its own work, so it yields seldom while it has a core to itself.
  constexpr std::uint32_t kTestsPerYield = 1024;
  constexpr std::uint32_t kTestsPerCrowdedYield = 256;
  constexpr std::uint32_t kTestsPerSharedYield = 16;
  const std::uint32_t tests = ++thread.empty_tests;
  if (tests % kTestsPerSharedYield != 0) [[likely]]
    return false;
  if (!may_spin() || tests % (host_is_crowded ? kTestsPerCrowdedYield : kTestsPerYield) == 0) give_way_in_test();
  return false;
}

[[gnu::flatten]] bool progress_politely(const Awaited& awaited) {
  if (progress_politely()) return true;
  if (thread.empty_tests % kTestsPerLook == 0) [[unlikely]]
    note_empty_tests(awaited);
  return false;
}

void Waiter::step() {
  if (!poll()) return idle();
  empty_polls_ = 0;
  ticket_ = 0;
  idle_since_ = 0;
  nudged_ = false;
}

inline bool Waiter::poll() {
  // With several lanes, stay mostly on our own, out of the other threads' way.
  if (lane_limit.load(std::memory_order_relaxed) > 1 && ticket_ == 0 && ++thread.polls % kPollsPerRound != 0)
      [[unlikely]] {
    if (const Comm* comm = comm_of(awaited_)) return poll_lane(lane_of(comm->context));
  }
  return progress();
}

void Waiter::idle() {
  if (ticket_ != 0) [[unlikely]] {
    // The condition and a poll must come up empty once more after the grace.
    if (grace_ends_ == 0) return sleep();
    if (os::now() > grace_ends_) grace_ends_ = 0;
    return;
  }
  const std::uint32_t spins = spins_before_yield;
  if (++empty_polls_ < spins) [[likely]] {
    if (empty_polls_ > kEagerPolls) os::relax();
    return;
  }
  empty_polls_ = spins - std::min(spins, kPollsPerRound);
  fail_if_hopeless();

  const Nanoseconds now = os::now();
  if (idle_since_ == 0) idle_since_ = now;
  if (now - idle_since_ < kSleepAfter && !yields_are_dear(now)) {
    yield(now);
    return nudge_if_due(now - idle_since_);
  }
  if (!std::exchange(has_armed_, true)) ++armed_threads;
  ticket_ = own_doorbell->arm();
  grace_ends_ = Doorbell::wakers_fence ? 0 : os::now() + Doorbell::kGrace;
}

void Waiter::nudge_if_due(Nanoseconds waited) {
  if (nudged_ || waited < nudge_delay()) return;
  nudged_ = true;
  nudge_peers();
}

// The doorbell is armed, and since then the condition and a poll have both come up empty.
[[gnu::noinline]] void Waiter::sleep() {
  const std::uint32_t ticket = std::exchange(ticket_, 0);
  fail_if_hopeless();
  const Nanoseconds waited = os::now() - idle_since_;
  nudge_if_due(waited);

  Nanoseconds limit = nudged_ ? kStallPeriod : nudge_delay();
  if (awaited_.unannounced) limit = std::min(waited / 8, 10 * kMillisecond);
  ++sleeping_threads;
  hand_network_to_watcher();
  own_doorbell->sleep(ticket, limit);
  --sleeping_threads;

  const Nanoseconds now = os::now();
  note_waking(now);
  if (now - std::max(idle_since_, last_stall_) < kStallPeriod) return;
  last_stall_ = now;
  stalled_ = true;
  nudge_peers();  // the helper and the watcher may have sent things meanwhile
  if (Observer* tools = observer) tools->on_stall(awaited_, idle_since_);
}

void Waiter::end_long_wait() const {
  --armed_threads;
  if (Observer* tools = observer; tools && stalled_) tools->on_stall_end();
}

void Waiter::fail_if_hopeless() const {
  const Comm* comm = awaited_.need.comm;
  if (!comm) return;
  if (comm->revoked) fail(ErrorClass::revoked, "The communicator has been revoked.");
  if (lost_peer_count.load(std::memory_order_relaxed) == 0) return;
  const std::vector<PeerId> lost = losses_in(*comm);
  if (!lost.empty()) fail(ErrorClass::proc_failed, "The operation needs {}, which has been lost.", describe(lost[0]));
}

}  // namespace tutti::engine
