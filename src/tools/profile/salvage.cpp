#include "tools/profile/salvage.hpp"

#include <condition_variable>
#include <mutex>

#include "base/error_of.hpp"
#include "base/immortal.hpp"
#include "base/report.hpp"
#include "bootstrap/bootstrap.hpp"
#include "engine/biased_lock.hpp"
#include "os/thread.hpp"
#include "tools/deadlock/judge.hpp"
#include "tools/notes.hpp"
#include "tools/profile/profile.hpp"
#include "tools/profile/recorder.hpp"

namespace tutti::tools {
namespace {

using wire::Topic;

struct Salvage {
  std::mutex mutex;
  std::condition_variable has_news;
  std::map<int, RankRecord> records;
  bool is_done = false;  // as this rank has heard

  std::mutex writing;
  bool is_written = false;
};
Immortal<Salvage> salvage;

void in_background(std::function<void()> work) {
  os::start_thread("tutti-salvage", [work = std::move(work)] {
    engine::BiasedLock::never_own();
    work();
  });
}

// One at a time, as at a job's proper end.
void write_once() {
  const std::lock_guard turn{salvage->writing};
  if (std::exchange(salvage->is_written, true)) return;
  int silences_left = 4;
  write_profile([&](int rank) -> std::optional<RankRecord> {
    if (silences_left == 0) return std::nullopt;
    send_note(rank, Topic::record_request, bootstrap::job().rank);
    std::unique_lock hold{salvage->mutex};
    silences_left -=
        salvage->has_news.wait_for(hold, std::chrono::seconds{2}, [&] { return salvage->records.contains(rank); }) ? 0
                                                                                                                   : 1;
    auto entry = salvage->records.extract(rank);
    return entry ? std::optional{std::move(entry.mapped())} : std::nullopt;
  });
}

}  // namespace

void salvage_profile() {
  if (!is_profiling()) return;
  in_background([] { send_note(judging_rank(), Topic::salvage_request, bootstrap::job().rank); });
  std::unique_lock hold{salvage->mutex};
  salvage->has_news.wait_for(hold, std::chrono::seconds{wire::kSecondsToSalvage}, [] { return salvage->is_done; });
}

void on_salvage_note(Topic topic, Decoder& rest) {
  if (!is_profiling()) return;
  const int sender = rest.get<int>();
  const int own_rank = bootstrap::job().rank;
  if (topic == Topic::salvage_request) {
    if (own_rank != judging_rank()) return;
    return in_background([=] {
      if (sender == bootstrap::kToLauncher) send_note(sender, Topic::salvage_begun, own_rank);
      const std::optional<Error> error = error_of(write_once);
      if (error) report("a report could not be completed", error->detail);
      send_note(sender, Topic::salvaged, own_rank);
    });
  }
  if (topic == Topic::record_request) {
    return in_background(
        [=] { send_note(sender, Encoder{}.put(Topic::record).put(own_rank).put(stop_recording()).bytes()); });
  }
  const std::lock_guard hold{salvage->mutex};
  if (topic == Topic::record) salvage->records[sender] = rest.get<RankRecord>();
  salvage->is_done |= topic == Topic::salvaged;
  salvage->has_news.notify_all();
}

}  // namespace tutti::tools
