#include "tools/tools.hpp"

#include <mutex>

#include "base/error_of.hpp"
#include "base/report.hpp"
#include "base/settings.hpp"
#include "bootstrap/bootstrap.hpp"
#include "comm/recovery.hpp"
#include "comm/runtime.hpp"
#include "comm/world.hpp"
#include "object/session.hpp"
#include "p2p/p2p.hpp"
#include "tools/check/check.hpp"
#include "tools/check/findings.hpp"
#include "tools/crash.hpp"
#include "tools/deadlock/judge.hpp"
#include "tools/deadlock/observer.hpp"
#include "tools/deadlock/quorum.hpp"
#include "tools/notes.hpp"
#include "tools/profile/profile.hpp"
#include "tools/profile/salvage.hpp"
#include "tools/replay/choices.hpp"
#include "tools/status.hpp"
#include "tools/status_desk.hpp"
#include "tools/watch.hpp"

namespace tutti::tools {
namespace {

std::atomic<bool> tools_started{false};

void dispatch_note(wire::Topic topic, Decoder& rest) {
  switch (topic) {
    case wire::Topic::status_request: return on_status_request(rest.get<std::uint64_t>());
    case wire::Topic::snapshot_request: return on_snapshot_request(rest.get<std::uint64_t>());
    case wire::Topic::snapshot: return judge_snapshot(rest.get<Snapshot>());
    case wire::Topic::standstill: return on_standstill(rest.get<Standstill>());
    case wire::Topic::survey_request: return on_survey_request(rest);
    case wire::Topic::survey: return on_survey(rest);
    case wire::Topic::salvage_request:
    case wire::Topic::salvaged:
    case wire::Topic::record_request:
    case wire::Topic::record: return on_salvage_note(topic, rest);
    case wire::Topic::salvage_begun:
    case wire::Topic::status: return;
  }
}

Ref<Comm> surviving_ranks() {
  Ref<Comm> survivors = &comm::closing_comm();
  if (bootstrap::job().survives_faults) p2p::settle(comm::start_shrinking(comm::closing_comm(), survivors));
  return survivors;
}

void sum_up() {
  if (is_profiling()) stop_recording();
  check::stop_receiving();
  const Ref<Comm> everyone = surviving_ranks();
  try {
    if (check::is_checking) check::finish(*everyone);
    if (is_profiling()) write_profile(*everyone, stop_recording());
  } catch (const Error& error) {
    report("a report could not be completed", error.detail);
    // The others may be waiting for this rank's part.
    if (bootstrap::job().survives_faults) comm::revoke(*everyone);
  }
}

}  // namespace

void start() {
  static std::mutex mutex;
  const std::lock_guard hold{mutex};
  if (tools_started) return;
  observe_stalls();
  listen_for_notes(dispatch_note);
  open_status_desk();
  if (setting("TUTTI_CRASH_STACKS").flag()) report_crashes();
  start_profile();
  replay::start();
  check::start();
  start_observing();
  tools_started = true;
}

bool has_started() { return tools_started; }

void set_profiling(bool on) {
  if (is_profiling()) pause_recording(!on);
}

void finish() {
  if (comm::is_forked_copy()) return;
  if (!has_open_session()) replay::finish();
  if (is_profiling() || check::is_checking) sum_up();
  close_notes();
}

void finish_without_world(Comm& everyone) {
  if (!is_profiling() || comm::world_state() != comm::WorldState::unborn) return;
  if (const auto error = error_of([&] { write_profile(everyone, stop_recording()); }))
    report("a report could not be completed", error->detail);
}

}  // namespace tutti::tools
