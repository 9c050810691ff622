#include "tools/deadlock/observer.hpp"

#include <algorithm>
#include <cstdio>
#include <functional>
#include <mutex>
#include <thread>

#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "bootstrap/bootstrap.hpp"
#include "engine/task.hpp"
#include "engine/wait.hpp"
#include "tools/deadlock/idleness.hpp"
#include "tools/deadlock/judge.hpp"
#include "tools/deadlock/quorum.hpp"
#include "tools/deadlock/self_portrait.hpp"
#include "tools/notes.hpp"
#include "tools/user_site.hpp"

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
  const void* caller = nullptr;
  bool polls = false;
  bool is_finalizing = false;
  os::Nanoseconds last_heard = 0;
  // A thread looks at its condition between two stalls. So at its second stall after a request has come, it is known
  // to have been waiting still when the request was made.
  int stalls_since_request = 0;

  Wait wait_so_far() const {
    Wait wait = portrait.wait;
    wait.place = os::place_of_call(caller);
    wait.is_polled = polls;
    wait.seconds = (os::now() - since) / os::kSecond;
    return wait;
  }
};

class Observer {
 public:
  // Returns what the judge should hear.
  std::optional<Snapshot> on_stall(const engine::Awaited& awaited, os::Nanoseconds idle_since,
                                   os::Nanoseconds spent_on_tests) {
    const std::lock_guard hold{mutex_};
    const bool polls = spent_on_tests > 0;
    idleness_.update(spent_on_tests);
    forget_polling_threads(polls);
    if (const std::uint64_t round = requested_round.exchange(0)) {
      round_ = round;
      for (auto& entry : threads_) entry.second.stalls_since_request = 0;
    }
    const auto [entry, is_new] =
        threads_.try_emplace(std::this_thread::get_id(), StalledThread{.since = idle_since, .polls = polls});
    waits_changed_ += is_new;
    StalledThread& thread = entry->second;
    thread.is_finalizing = is_in_finalize();
    read_signs();
    ++thread.stalls_since_request;
    thread.last_heard = os::now();
    thread.caller = current_call ? current_call->caller : nullptr;
    if (std::exchange(thread.version, version_) != version_ || polls) thread.portrait = portray(awaited);
    if (!is_time_to_speak()) return std::nullopt;
    return take_snapshot();
  }

  bool is_at_standstill() {
    const std::lock_guard hold{mutex_};
    return is_judged && os::now() - quiet_since_ >= delay && (!any_thread(&StalledThread::polls) || is_idle());
  }

  void on_end() {
    const std::lock_guard hold{mutex_};
    threads_.erase(std::this_thread::get_id());
    ++waits_changed_;
  }

  std::optional<Wait> longest_wait() {
    const std::lock_guard hold{mutex_};
    const auto oldest = std::min_element(threads_.begin(), threads_.end(), [](const auto& a, const auto& b) {
      return std::tie(a.second.polls, a.second.since) < std::tie(b.second.polls, b.second.since);
    });
    if (oldest == threads_.end() || oldest->second.polls) return std::nullopt;
    return oldest->second.wait_so_far();
  }

  // Outside the mutex, whose holder takes the lanes' locks.
  std::atomic<std::uint64_t> requested_round{0};
  std::atomic<os::Nanoseconds> sites_wanted_until{0};
  bool is_judged = false;
  os::Nanoseconds delay = 0;
  os::Nanoseconds overdue_after = 0;

 private:
  bool any_thread(auto holds) const {
    return std::any_of(threads_.begin(), threads_.end(),
                       [&](const auto& entry) { return std::invoke(holds, entry.second); });
  }

  bool is_finalizing() const { return any_thread(&StalledThread::is_finalizing); }

  // A loop of tests ends unannounced.
  void forget_polling_threads(bool this_one_polls) {
    constexpr os::Nanoseconds kLongestSilence = 3 * os::kSecond;
    waits_changed_ += std::erase_if(threads_, [&](const auto& entry) {
      if (!entry.second.polls) return false;
      return entry.first == std::this_thread::get_id() ? !this_one_polls
                                                       : os::now() - entry.second.last_heard > kLongestSilence;
    });
  }

  void read_signs() {
    Snapshot::Escape escape = find_escape(threads_.size(), is_finalizing());
    if (any_thread(&StalledThread::polls)) escape = std::max(escape, Snapshot::Escape::own_code);
    Signs signs{waits_changed_, engine::task_steps.load(), escape, count_exchanges()};
    if (signs == signs_) return;
    signs_ = std::move(signs);
    ++version_;
    quiet_since_ = os::now() - engine::kStallPeriod;
  }

  bool is_overdue() const { return overdue_after > 0 && os::now() - quiet_since_ >= overdue_after; }

  bool is_idle() const {
    constexpr os::Nanoseconds kIdleAfter = 5 * os::kSecond;
    return overdue_after > 0 && os::now() - std::max(quiet_since_, idleness_.since()) >= std::max(kIdleAfter, delay);
  }

  auto news() const { return std::tuple{version_, is_overdue(), is_idle()}; }

  bool is_time_to_speak() const {
    const auto is_ready = [&](const auto& entry) {
      return entry.second.version == version_ && (round_ == 0 || entry.second.stalls_since_request >= 2);
    };
    if (!is_judged || !std::all_of(threads_.begin(), threads_.end(), is_ready)) return false;
    if (round_ != 0) return true;
    if (any_thread(&StalledThread::polls) && !is_idle()) return false;  // it tests between steps of its work
    return told_ != news() && os::now() - quiet_since_ >= delay && (is_overdue() || may_volunteer());
  }

  Snapshot take_snapshot() {
    told_ = news();
    Snapshot snapshot{.rank = bootstrap::job().rank,
                      .version = version_,
                      .round = std::exchange(round_, 0),
                      .overdue = is_overdue(),
                      .is_idle = is_idle(),
                      .is_finalizing = is_finalizing(),
                      .may_be_revoked = bootstrap::job().survives_faults,
                      .escape = signs_.escape,
                      .exchanges = signs_.exchanges,
                      .unreceived = list_unreceived()};
    if (snapshot.escape < Snapshot::Escape::own_code) snapshot.locks = list_held_locks();
    if (snapshot.is_finalizing) snapshot.final_counts = count_collectives();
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
  std::uint64_t round_ = 0;  // that awaits our answer
  std::tuple<std::uint64_t, bool, bool> told_{};
  Idleness idleness_;
};

Immortal<Observer> observer;

void take_note(const engine::Awaited& awaited, os::Nanoseconds idle_since, os::Nanoseconds spent_on_tests) {
  // Only when somebody will read it, since it may wait for Python's lock.
  if (current_call && os::now() < observer->sites_wanted_until) current_call->caller = user_site(current_call->caller);
  if (const auto snapshot = observer->on_stall(awaited, idle_since, spent_on_tests)) {
    if (snapshot->round != 0) std::fflush(stdout);  // the job may be about to end, and its last words would help
    send_note(judging_rank(), wire::Topic::snapshot, *snapshot);
  }
  report_standstill(observer->is_at_standstill());
}

}  // namespace

void note_stall(const engine::Awaited& awaited, os::Nanoseconds idle_since) { take_note(awaited, idle_since, 0); }

void note_polling(const engine::Awaited& awaited, std::uint32_t tests) {
  if (observer->is_judged) take_note(awaited, os::now(), Idleness::cost_of_tests(tests));
}

void want_user_sites() { observer->sites_wanted_until = os::now() + 4 * os::kSecond; }

void note_end_of_stall() {
  observer->on_end();
  report_standstill(false);
}

void observe_stalls() {
  observer->is_judged = setting("TUTTI_DEADLOCK").flag();
  observer->delay = setting("TUTTI_DEADLOCK_DELAY").number() * os::kSecond;
  observer->overdue_after = setting("TUTTI_STALL_REPORT").number() * os::kSecond;
}

void on_snapshot_request(std::uint64_t round) {
  want_user_sites();
  observer->requested_round = round;
}

std::optional<Wait> longest_wait() { return observer->longest_wait(); }

}  // namespace tutti::tools
