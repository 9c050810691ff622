// The tools' view of the program's calls and messages. It costs nothing while nobody looks.
#pragma once

#include <optional>

#include "base/call.hpp"
#include "os/clock.hpp"
#include "p2p/inspect.hpp"

namespace tutti::tools {

struct CallSite {
  const char* name = nullptr;
  const void* caller = nullptr;
  friend bool operator==(const CallSite&, const CallSite&) = default;
};

// Sleeps for `period`, and returns the first call that began in it.
std::optional<CallSite> sample_calls(os::Nanoseconds period);

// Attaches the tools to the engine, with these of its reasons from now on.
void start_observing(std::uint32_t interests = 0);

enum class Watcher { check, profile, events, choices, end };

struct Watch {
  // As each of the program's calls returns, on its thread and under no lock. Calls from callbacks are left out.
  // `begin` is 0 for a call that was under way when the watch was set.
  void (*on_return)(CallSite site, os::Nanoseconds begin) = nullptr;
  // On any thread, under a lane's lock.
  void (*on_transfer)(const engine::Event& event) = nullptr;
  // Like on_return, which must be set too.
  void (*on_entry)(CallSite site, os::Nanoseconds begin) = nullptr;
};

// An empty watch ends the one before.
void set_watch(Watcher watcher, Watch watch);

}  // namespace tutti::tools
