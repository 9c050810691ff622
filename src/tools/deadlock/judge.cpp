#include "tools/deadlock/judge.hpp"

#include <mutex>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "bootstrap/bootstrap.hpp"
#include "comm/runtime.hpp"
#include "engine/biased_lock.hpp"
#include "engine/failure.hpp"
#include "engine/wait.hpp"
#include "os/thread.hpp"
#include "p2p/inspect.hpp"
#include "tools/deadlock/inquiry.hpp"
#include "tools/deadlock/report.hpp"
#include "tools/notes.hpp"
#include "tools/replay/choices.hpp"

namespace tutti::tools {
namespace {

struct Court {
  std::mutex mutex;
  Inquiry inquiry{bootstrap::job().size};
  bool in_session = false;  // a thread is giving the inquiry its ticks
};

Court& court() {
  static Immortal<Court> instance;
  return *instance;
}

std::vector<int> lost_ranks() {
  std::vector<int> ranks;
  for (const PeerId peer : engine::lost_peers()) ranks.push_back(to_int(peer));
  return ranks;
}

std::vector<int> ranks_in(const Snapshots& snapshots) {
  std::vector<int> ranks;
  ranks.reserve(snapshots.size());
  for (const auto& entry : snapshots) ranks.push_back(entry.first);
  return ranks;
}

[[noreturn]] void end_deadlocked_job(const Inquiry::Step& step) {
  const int size = bootstrap::job().size;
  std::string detail = describe_deadlock(size, step.evidence, step.stuck);
  if (engine::is_observed(engine::kSendsAreSynchronous))
    detail += "Under --check no standard send is buffered, and every blocking collective synchronizes.\n";
  detail += replay::describe_steering();
  report_for_job(
      fmt::format("deadlock: {} of {} can never go on, so the job is ended", wire::name_ranks(step.stuck), size),
      detail);
  comm::end_job(1);
}

void report_likely_deadlock(const Snapshots& snapshots) {
  const int size = bootstrap::job().size;
  const std::vector<int> ranks = ranks_in(snapshots);
  report_for_job(
      fmt::format("likely deadlock: {} of {} have only waited for some seconds", wire::name_ranks(ranks), size),
      describe_deadlock(size, snapshots, ranks) + replay::describe_steering() +
          "Another thread or a loop of tests could still end this, so the job goes on.\n"
          "If such pauses are expected, set TUTTI_STALL_REPORT=0.");
}

void report_long_waits(const Snapshots& snapshots) {
  std::int64_t seconds = 0;
  for (const auto& [rank, snapshot] : snapshots) {
    for (const Wait& wait : snapshot.waits) seconds = std::max(seconds, wait.seconds);
  }
  report_for_job(
      fmt::format("a wait has lasted {}; no deadlock is proven, so the job goes on", wire::describe_duration(seconds)),
      describe_waits(bootstrap::job().size, snapshots, ranks_in(snapshots)) +
          "If such waits are expected, set TUTTI_STALL_REPORT=0.");
}

// Nothing once the inquiry is idle.
std::optional<Inquiry::Step> tick() {
  const std::lock_guard hold{court().mutex};
  court().in_session = !court().inquiry.is_idle() && !os::threads_must_end();
  if (!court().in_session) return std::nullopt;
  return court().inquiry.on_tick(lost_ranks());
}

void hold_session() {
  engine::BiasedLock::never_own();
  for (;;) {
    os::nap(engine::kStallPeriod);
    const auto step = tick();
    if (!step) return;
    for (const int rank : step->ranks_to_ask) send_note(rank, wire::Topic::snapshot_request, step->round);
    if (!step->stuck.empty()) end_deadlocked_job(*step);
    if (step->is_likely) report_likely_deadlock(step->evidence);
    if (step->overdue) report_long_waits(step->evidence);
  }
}

}  // namespace

int judging_rank() {
  int rank = 0;
  while (engine::is_lost(PeerId{rank})) ++rank;
  return rank;
}

void judge_snapshot(Snapshot snapshot) {
  const std::lock_guard hold{court().mutex};
  court().inquiry.on_snapshot(std::move(snapshot));
  if (!std::exchange(court().in_session, true)) os::start_thread("tutti-judge", hold_session);
}

}  // namespace tutti::tools
