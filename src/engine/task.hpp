#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "engine/biased_lock.hpp"

namespace tutti::engine {

// Work that goes on while the program waits for anything, such as a nonblocking collective.
// Tasks run one at a time and outside the lane's lock, so they may send. Unless one `runs_unattended`, it runs on the
// program's threads alone, and may call user code.
class Task {
 public:
  enum class Step { idle, progressed, finished };

  // Must not wait or throw. After `finished` the task is not touched again, so it may delete itself.
  // Whatever lets an idle task go on must be a message or ring the doorbell.
  virtual Step advance() = 0;

  // The library's own thread advances it too, while the program is away.
  bool runs_unattended = false;

 protected:
  ~Task() = default;
};

// Changes whenever a task gets further, so that the tools can tell a rank that is stuck.
inline constinit std::atomic<std::uint64_t> task_steps{0};

class TaskList {
 public:
  // From any thread, and from a task or a handler.
  void add(Task& task);

  bool is_empty() const {
    return !has_added_.load(std::memory_order_acquire) && !has_running_.load(std::memory_order_relaxed);
  }
  // True if any task got further, or another thread is running them.
  bool advance(bool is_unattended = false);
  // Whether a thread is advancing them. If not, `task_steps` has counted all that they have done.
  bool is_running() {
    const std::unique_lock running{running_lock_, std::try_to_lock};
    return !running.owns_lock();
  }

  bool has_unattended() const {
    return unattended_added_.load(std::memory_order_relaxed) != unattended_ended_.load(std::memory_order_relaxed);
  }
  std::uint32_t unattended_added() const { return unattended_added_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint32_t> unattended_added_{};
  std::atomic<std::uint32_t> unattended_ended_{};
  std::atomic<bool> has_added_{};
  std::atomic<bool> has_running_{};
  std::atomic<bool> program_runs_them_{};
  BiasedLock added_lock_;
  std::vector<Task*> added_;
  BiasedLock running_lock_;
  std::vector<Task*> running_;
};

}  // namespace tutti::engine
