#include <unistd.h>

#include "engine/engine.hpp"
#include "engine/lane.hpp"
#include "engine/threads.hpp"
#include "host/host.hpp"
#include "os/thread.hpp"

namespace tutti::engine {
namespace {

// A peer that needed one answer usually needs another soon, and calling the helper again takes longer than this.
constexpr os::Nanoseconds kLinger = 50 * os::kMicrosecond;

// True if the lane needs no more from us.
bool serve(Lane& lane) {
  const std::uint32_t polls = lane.poll_count();
  os::Nanoseconds deadline = 0;
  // Stop as soon as the program polls for itself.
  while (lane.poll_count() == polls) {
    const std::unique_lock hold{lane, std::try_to_lock};
    if (!hold) {
      usleep(kLinger / os::kMicrosecond);  // the program is inside, and may need this core to get out
      continue;
    }
    if (lane.poll_uncounted()) {
      deadline = os::now() + kLinger;
    } else if (os::now() > deadline) {
      // What is still queued waits for a peer who may be computing too.
      if (deadline != 0 && lane.has_backlog()) lane.nudge_peers();
      return true;
    }
  }
  // A few polls may leave frames behind, if the program then goes back to computing.
  constexpr std::uint32_t kEnoughPolls = 16;
  usleep(1000);
  return lane.poll_count() - polls >= kEnoughPolls;
}

void run_helper() {
  BiasedLock::never_own();
  std::atomic<std::uint32_t>& calls = host().self().helper_calls;
  for (std::uint32_t answered = 0; !os::threads_must_end();) {
    os::futex_wait(calls, answered);
    answered = calls.load();
    for (auto& entry : open_lanes) {
      Lane* lane = entry.load();
      while (lane && !serve(*lane)) {
      }
    }
  }
}

}  // namespace

void start_helper() {
  os::start_thread("tutti-helper", run_helper, [&calls = host().self().helper_calls] {
    ++calls;
    os::futex_wake_all(calls);
  });
}

}  // namespace tutti::engine
