#include <algorithm>
#include <mutex>

#include "engine/engine.hpp"
#include "engine/lane.hpp"
#include "engine/threads.hpp"
#include "os/futex.hpp"
#include "os/thread.hpp"

namespace tutti::engine {
namespace {

using os::Nanoseconds;

// Starting a task makes no system call, so the deputy looks for itself: often in a program that has left it work, and
// seldom in one that waits at once, since each look takes the core from the program.
constexpr Nanoseconds kShortestTick = 100 * os::kMicrosecond;
constexpr Nanoseconds kLongestTick = 8 * os::kMillisecond;
constexpr int kQuietTicks = 16;

constinit std::atomic<std::uint32_t> calls{0};
constinit std::atomic<bool> is_started{false};

class Deputy {
 public:
  void run() {
    BiasedLock::never_own();
    Nanoseconds tick = kShortestTick;
    for (int quiet = 0; !os::threads_must_end();) {
      const std::uint32_t called = calls;
      // The flag is down for a whole tick first, so a task that was added under it has been seen.
      deputy_is_alert = quiet < kQuietTicks;
      quiet <= kQuietTicks ? os::futex_wait(calls, called, tick) : os::futex_wait(calls, called);
      quiet = has_new_tasks() || calls != called ? 0 : quiet + 1;
      tick = stand_in() ? kShortestTick : std::min(2 * tick, kLongestTick);
    }
    deputy_is_alert = is_started = false;
  }

 private:
  // Or unfinished ones.
  bool has_new_tasks() {
    bool has_any = false;
    for (const auto& entry : open_lanes) {
      if (const Lane* lane = entry) {
        const std::uint32_t added = lane->tasks.unattended_added();
        has_any |= std::exchange(added_seen_[lane->number], added) != added || lane->tasks.has_unattended();
      }
    }
    return has_any;
  }

  // Works for as long as the program leaves it anything. True if it did.
  bool stand_in() {
    // A ring can be missed, as it is not worth spinning through the doorbell's grace on the program's core.
    Nanoseconds patience = kShortestTick;
    bool has_stood_in = false;
    while (!os::threads_must_end() && serve_lanes() != Found::nothing) {
      has_stood_in = true;
      ++armed_threads;
      const std::uint32_t ticket = own_doorbell->arm();
      if (serve_lanes() == Found::waiting) {
        hand_network_to_watcher();
        patience = own_doorbell->sleep(ticket, patience) ? kShortestTick : std::min(2 * patience, kLongestTick);
        has_waited_ = patience > kShortestTick;
      }
      --armed_threads;
    }
    return has_stood_in;
  }

  enum class Found { nothing, waiting, progress };

  Found serve_lanes() {
    Found found = Found::nothing;
    for (const auto& entry : open_lanes) {
      if (Lane* lane = entry) found = std::max(found, serve(*lane));
    }
    return found;
  }

  Found serve(Lane& lane) {
    Found found = Found::nothing;
    while (is_left_alone(lane) && lane.tasks.has_unattended()) {
      std::unique_lock hold{lane, std::try_to_lock};
      if (!hold) break;
      const bool has_polled = lane.poll_uncounted();
      if (has_waited_) lane.nudge_peers();
      hold.unlock();
      if (!lane.tasks.advance(true) && !has_polled) return std::max(found, Found::waiting);
      found = Found::progress;
    }
    return found;
  }

  bool is_left_alone(const Lane& lane) {
    const std::uint32_t polls = lane.poll_count();
    return std::exchange(polls_seen_[lane.number], polls) == polls && sleeping_threads == 0;
  }

  std::array<std::uint32_t, kLanes> added_seen_{};
  std::array<std::uint32_t, kLanes> polls_seen_{};
  bool has_waited_ = false;
};

void call() {
  ++calls;
  os::futex_wake_all(calls);
}

}  // namespace

void wake_deputy() {
  deputy_is_alert = true;
  if (is_started.exchange(true)) return call();
  os::start_thread(
      "tutti-deputy", [] { Deputy{}.run(); }, call);
}

}  // namespace tutti::engine
