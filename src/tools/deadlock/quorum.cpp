#include "tools/deadlock/quorum.hpp"

#include <mutex>
#include <set>

#include "base/immortal.hpp"
#include "bootstrap/bootstrap.hpp"
#include "tools/notes.hpp"

namespace tutti::tools {
namespace {

// Where ranks may die, those that pass the news on may too.
bool needs_quorum() {
  constexpr int kMostUnasked = 256;
  return bootstrap::job().size > kMostUnasked && !bootstrap::job().survives_faults;
}

// Of those who report to this rank.
struct Roll {
  void note(const Standstill& news) {
    news.holds ? void(still.insert(news.rank)) : void(still.erase(news.rank));
    has_news = true;
  }

  // What to pass on, if anything. One that has gone on and stopped again has lost its invitation, so that is news too.
  std::optional<bool> take_news(std::size_t members, bool is_own_still) {
    const bool all = is_own_still && still.size() == members;
    const bool changed = std::exchange(said_all, all) != all;
    return (std::exchange(has_news, false) && all) || changed ? std::optional{all} : std::nullopt;
  }

  std::set<int> still;
  bool has_news = false;
  bool said_all = false;
};

struct Quorum {
  std::mutex mutex;
  Roll ranks;
  Roll hosts;
  bool is_still = false;
  bool is_invited = false;
  bool must_invite_host = false;
};
Immortal<Quorum> quorum;

template <class Change>
auto with_quorum(Change change) {
  const std::lock_guard hold{quorum->mutex};
  return change(*quorum);
}

void send_standstill(int to, Standstill::Of of, bool holds) {
  send_note(to, wire::Topic::standstill, Standstill{of, bootstrap::job().rank, holds});
}

}  // namespace

bool may_volunteer() {
  return !needs_quorum() || with_quorum([](Quorum& own) { return own.is_invited; });
}

void report_standstill(bool holds) {
  if (!needs_quorum()) return;
  using enum Standstill::Of;
  const bootstrap::Job& own_job = bootstrap::job();
  const std::vector<int>& local = own_job.local_ranks;
  const auto has_changed = [&](Quorum& own) {
    own.is_invited &= holds;
    return std::exchange(own.is_still, holds) != holds;
  };
  if (with_quorum(has_changed)) send_standstill(local.front(), rank, holds);
  if (own_job.rank != local.front()) return;

  if (const auto all = with_quorum([&](Quorum& own) { return own.ranks.take_news(local.size(), holds); }))
    send_standstill(0, host, *all);
  const auto to_invite = with_quorum([&](Quorum& own) {
    return own.hosts.take_news(own_job.host_count, holds).value_or(false) ? own.hosts.still : std::set<int>{};
  });
  for (const int first : to_invite) send_standstill(first, job, true);
  if (!with_quorum([](Quorum& own) { return std::exchange(own.must_invite_host, false); })) return;
  for (const int other : std::span{local}.subspan(1)) send_standstill(other, job, true);
}

void on_standstill(Standstill news) {
  const std::lock_guard hold{quorum->mutex};
  if (news.of == Standstill::Of::job) {
    quorum->is_invited = quorum->must_invite_host = true;
  } else {
    (news.of == Standstill::Of::rank ? quorum->ranks : quorum->hosts).note(news);
  }
}

}  // namespace tutti::tools
