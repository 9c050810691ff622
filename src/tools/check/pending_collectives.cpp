#include "tools/check/pending_collectives.hpp"

#include <atomic>
#include <map>

#include "base/immortal.hpp"
#include "engine/engine.hpp"
#include "engine/task.hpp"
#include "p2p/inspect.hpp"
#include "tools/check/findings.hpp"

namespace tutti::tools::check {
namespace {

constexpr std::size_t kMostWatched = 16;

struct WatchedSum {
  std::uint64_t sum = 0;
  std::optional<std::uint64_t> activity;  // as it was summed
};
Immortal<std::map<Operation*, WatchedSum>> watched_collectives;
std::atomic<bool> watches_collectives{false};
std::atomic<std::uint64_t> collective_events{0};

// It differs from its last value, or is nothing, if the library may have written since. Hold no lock.
std::optional<std::uint64_t> library_activity() {
  for (int number = 0; number < kLanes; ++number) {
    if (engine::Lane* lane = engine::open_lanes[number]; lane && lane->tasks.is_running()) return std::nullopt;
  }
  if (p2p::moving_count() > 0) return std::nullopt;
  return engine::task_steps + collective_events;
}

}  // namespace

void watch_collective(Operation& operation) {
  if (!is_checking || !operation.is_collective || watched_collectives->size() == kMostWatched) return;
  (*watched_collectives)[&operation] = {};
  watches_collectives = true;
}

void unwatch_collective(Operation& operation) {
  watched_collectives->erase(&operation);
  watches_collectives = !watched_collectives->empty();
}

void note_collective_traffic(const engine::Event& event) {
  if (!event.is_send && event.stage == engine::Stage::complete) ++collective_events;
}

void sum_pending_collectives() {
  if (!watches_collectives) return;
  const std::optional<std::uint64_t> before = library_activity();
  const std::lock_guard hold{operations_mutex};
  for (auto& [operation, watched] : *watched_collectives) watched = {operation->sum_of_written_buffers(), before};
}

void check_pending_collectives() {
  if (!watches_collectives) return;
  std::unique_lock hold{operations_mutex};
  std::vector<std::pair<std::shared_ptr<Operation>, std::uint64_t>> changed;
  for (auto& [operation, watched] : *watched_collectives) {
    if (watched.activity && watched.sum != operation->sum_of_written_buffers())
      changed.emplace_back(operation->shared_from_this(), *watched.activity);
    watched.activity.reset();
  }
  hold.unlock();
  for (const auto& [operation, activity] : changed) {
    if (library_activity() == activity) operation->report_change("receive");
  }
}

}  // namespace tutti::tools::check
