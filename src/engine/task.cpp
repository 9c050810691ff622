#include "engine/task.hpp"

#include <sched.h>

#include <mutex>

#include "engine/engine.hpp"
#include "engine/threads.hpp"

namespace tutti::engine {
namespace {

// A task may call user code, which may call MPI, which polls.
[[gnu::tls_model("initial-exec")]] thread_local bool inside_task = false;

}  // namespace

void TaskList::add(Task& task) {
  const bool runs_unattended = task.runs_unattended;
  {
    const std::lock_guard hold{added_lock_};
    added_.push_back(&task);
    has_added_.store(true, std::memory_order_relaxed);
    unattended_added_.store(unattended_added() + runs_unattended, std::memory_order_relaxed);
  }
  if (runs_unattended) alert_deputy();
  wake_waiters();
}

[[gnu::noinline]] bool TaskList::advance(bool is_unattended) {
  if (inside_task) return false;
  std::unique_lock running{running_lock_, std::defer_lock};
  // A test must see what has arrived already, so it waits out the deputy, whose tasks never wait.
  while (!running.try_lock()) {
    if (is_unattended || program_runs_them_.load(std::memory_order_relaxed)) return true;
    sched_yield();
  }
  program_runs_them_.store(!is_unattended, std::memory_order_relaxed);
  if (has_added_.load(std::memory_order_relaxed)) {
    const std::lock_guard hold{added_lock_};
    running_.insert(running_.end(), added_.begin(), added_.end());
    added_.clear();
    has_running_.store(true, std::memory_order_relaxed);
    has_added_.store(false, std::memory_order_release);
  }

  bool worked = false;
  inside_task = true;
  std::erase_if(running_, [&](Task* task) {
    const bool runs_unattended = task->runs_unattended;
    if (is_unattended && !runs_unattended) return false;
    const Task::Step step = task->advance();
    if (step == Task::Step::finished)
      unattended_ended_.store(unattended_ended_.load(std::memory_order_relaxed) + runs_unattended,
                              std::memory_order_relaxed);
    worked |= step != Task::Step::idle;
    return step == Task::Step::finished;
  });
  inside_task = false;
  program_runs_them_.store(false, std::memory_order_relaxed);
  if (worked) task_steps.store(task_steps.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  has_running_.store(!running_.empty(), std::memory_order_relaxed);
  return worked;
}

}  // namespace tutti::engine
