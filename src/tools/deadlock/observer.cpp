#include "tools/deadlock/observer.hpp"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <thread>

#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "bootstrap/bootstrap.hpp"
#include "engine/task.hpp"
#include "engine/wait.hpp"
#include "tools/deadlock/judge.hpp"
#include "tools/deadlock/quorum.hpp"
#include "tools/deadlock/self_portrait.hpp"
#include "tools/notes.hpp"

namespace tutti::tools {
namespace {

// Whatever happens in this rank changes one of these.
struct Signs {
  std::uint64_t waits_changed = 0;
  std::uint64_t task_steps = 0;
  Snapshot::Escape escape{};
  std::vector<Tally> exchanges;
  friend bool operator==(const Signs&, const Signs&) = default;
};

struct StalledThread {
  os::Nanoseconds since = 0;
  Portrait portrait;
  std::uint64_t version = 0;  // of the portrait
  // A thread looks at its condition between two stalls. So at its second stall after a request has come, it is known
  // to have been waiting still when the request was made.
  int stalls_since_request = 0;

  Wait wait_so_far() const {
    Wait wait = portrait.wait;
    wait.seconds = (os::now() - since) / os::kSecond;
    return wait;
  }
};

class Observer {
 public:
  // Returns what the judge should hear.
  std::optional<Snapshot> on_stall(const engine::Awaited& awaited, os::Nanoseconds idle_since) {
    const std::lock_guard hold{mutex_};
    if (const std::uint64_t round = requested_round.exchange(0)) {
      round_ = round;
      for (auto& entry : threads_) entry.second.stalls_since_request = 0;
    }
    const auto [entry, is_new] = threads_.try_emplace(std::this_thread::get_id(), StalledThread{.since = idle_since});
    waits_changed_ += is_new;
    read_signs();
    StalledThread& thread = entry->second;
    ++thread.stalls_since_request;
    if (std::exchange(thread.version, version_) != version_) thread.portrait = portray(awaited);
    if (!is_time_to_speak()) return std::nullopt;
    return take_snapshot();
  }

  bool is_at_standstill() {
    const std::lock_guard hold{mutex_};
    return is_judged && os::now() - quiet_since_ >= delay;
  }

  void on_end() {
    const std::lock_guard hold{mutex_};
    threads_.erase(std::this_thread::get_id());
    ++waits_changed_;
  }

  std::optional<Wait> longest_wait() {
    const std::lock_guard hold{mutex_};
    const auto oldest = std::min_element(threads_.begin(), threads_.end(),
                                         [](const auto& a, const auto& b) { return a.second.since < b.second.since; });
    if (oldest == threads_.end()) return std::nullopt;
    return oldest->second.wait_so_far();
  }

  // Outside the mutex, whose holder takes the lanes' locks.
  std::atomic<std::uint64_t> requested_round{0};
  bool is_judged = false;
  os::Nanoseconds delay = 0;
  os::Nanoseconds overdue_after = 0;

 private:
  void read_signs() {
    Signs signs{waits_changed_, engine::task_steps.load(), find_escape(threads_.size()), count_exchanges()};
    if (signs == signs_) return;
    signs_ = std::move(signs);
    ++version_;
    quiet_since_ = os::now() - engine::kStallPeriod;
  }

  bool is_overdue() const { return overdue_after > 0 && os::now() - quiet_since_ >= overdue_after; }

  bool is_time_to_speak() const {
    const auto is_ready = [&](const auto& entry) {
      return entry.second.version == version_ && (round_ == 0 || entry.second.stalls_since_request >= 2);
    };
    if (!is_judged || !std::all_of(threads_.begin(), threads_.end(), is_ready)) return false;
    if (round_ != 0) return true;
    return told_ != std::pair{version_, is_overdue()} && os::now() - quiet_since_ >= delay &&
           (is_overdue() || may_volunteer());
  }

  Snapshot take_snapshot() {
    told_ = {version_, is_overdue()};
    Snapshot snapshot{.rank = bootstrap::job().rank,
                      .version = version_,
                      .round = std::exchange(round_, 0),
                      .overdue = told_.second,
                      .escape = signs_.escape,
                      .exchanges = signs_.exchanges,
                      .unreceived = list_unreceived()};
    if (snapshot.escape != Snapshot::Escape::anything) snapshot.locks = list_held_locks();
    for (const auto& [id, thread] : threads_) {
      snapshot.waits.push_back(thread.wait_so_far());
      const auto& collectives = thread.portrait.collectives;
      snapshot.collectives.insert(snapshot.collectives.end(), collectives.begin(), collectives.end());
    }
    return snapshot;
  }

  std::mutex mutex_;
  std::map<std::thread::id, StalledThread> threads_;
  std::uint64_t waits_changed_ = 0;
  Signs signs_;
  std::uint64_t version_ = 0;
  os::Nanoseconds quiet_since_ = 0;
  std::uint64_t round_ = 0;                // that awaits our answer
  std::pair<std::uint64_t, bool> told_{};  // the version, and whether it was overdue
};

Immortal<Observer> observer;

}  // namespace

void note_stall(const engine::Awaited& awaited, os::Nanoseconds idle_since) {
  if (const auto snapshot = observer->on_stall(awaited, idle_since)) {
    if (snapshot->round != 0) std::fflush(stdout);  // the job may be about to end, and its last words would help
    send_note(judging_rank(), wire::Topic::snapshot, *snapshot);
  }
  report_standstill(observer->is_at_standstill());
}

void note_end_of_stall() {
  observer->on_end();
  report_standstill(false);
}

void observe_stalls() {
  observer->is_judged = setting("TUTTI_DEADLOCK").flag();
  observer->delay = setting("TUTTI_DEADLOCK_DELAY").number() * os::kSecond;
  observer->overdue_after = setting("TUTTI_STALL_REPORT").number() * os::kSecond;
}

void on_snapshot_request(std::uint64_t round) { observer->requested_round = round; }

std::optional<Wait> longest_wait() { return observer->longest_wait(); }

}  // namespace tutti::tools
