#include "tools/status.hpp"

#include "bootstrap/bootstrap.hpp"
#include "os/thread.hpp"
#include "tools/deadlock/observer.hpp"
#include "tools/deadlock/report.hpp"
#include "tools/notes.hpp"
#include "tools/watch.hpp"

namespace tutti::tools {

using wire::Activity;

Activity find_activity() {
  // Long enough for a wait that began just before to have stalled.
  constexpr os::Nanoseconds kSample = 400 * os::kMillisecond;
  want_user_sites();
  const std::optional<CallSite> latest = sample_calls(kSample);
  if (const std::optional<Wait> wait = longest_wait()) {
    return {0, Activity::State::waiting, wait->call, wait->place, wait->seconds, describe_wants(*wait)};
  }
  if (!latest) return {.state = Activity::State::computing};
  return {.state = Activity::State::calling, .call = latest->name, .place = os::place_of_call(latest->caller)};
}

void on_status_request(std::uint64_t request) {
  os::start_thread("tutti-status", [request] {
    Activity activity = find_activity();
    activity.request = request;
    send_note(bootstrap::kToLauncher, wire::Topic::status, activity);
  });
}

}  // namespace tutti::tools
