// The library's threads, which serve peers while the program computes. None runs user code.
// They end with `os::end_threads`.
#pragma once

#include <atomic>

namespace tutti::engine {

// The helper sleeps until a rank of this host has waited for us in vain.
void start_helper();

// The deputy advances the tasks that run unattended, once the program has stopped polling. It starts with the first.
inline constinit std::atomic<bool> deputy_is_alert{false};
void wake_deputy();
inline void alert_deputy() {
  if (!deputy_is_alert.load(std::memory_order_relaxed)) [[unlikely]]
    wake_deputy();
}

// The watcher listens to the launcher, and to the network whenever the program does not.
// While it runs, a later call only adds the network.
void start_watcher(bool watches_network);

inline constinit std::atomic<int> sleeping_threads{0};
inline constinit std::atomic<bool> watcher_has_network{false};  // it is asleep on the endpoints' descriptors
void wake_watcher();

// The program is using the endpoints again, so what the watcher is asleep on may be out of date.
inline void rouse_watcher() {
  if (watcher_has_network.load(std::memory_order_relaxed)) [[unlikely]]
    wake_watcher();
}

// The program is about to sleep.
void hand_network_to_watcher();

}  // namespace tutti::engine
