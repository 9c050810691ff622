#include "wire/status_table.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tutti::wire {
namespace {

constexpr std::size_t kMaxRows = 40;

struct Row {
  const Activity* activity = nullptr;
  std::vector<int> ranks;
  std::set<std::string> hosts;
  std::int64_t seconds = 0;
};

std::string describe_doing(const Activity& activity) {
  switch (activity.state) {
    case Activity::State::waiting:
      return fmt::format("waiting in {} at {}", activity.call, os::source_line(activity.place));
    case Activity::State::calling:
      return fmt::format("running; called {} at {}", activity.call, os::source_line(activity.place));
    case Activity::State::computing: return "running; no new MPI call";
    case Activity::State::silent: return "no answer: stopped, or not yet in MPI";
    case Activity::State::ended: break;
  }
  return "ended";
}

// If there are too many to show, the rarest places come first, since the odd one out is usually to blame.
std::vector<Row> make_rows(const std::vector<Activity>& activities, const HostNameOf& host_of, bool every_rank) {
  std::vector<Row> rows;
  std::map<std::tuple<int, Activity::State, std::string, os::CodePlace, std::string>, std::size_t> by_kind;
  for (int rank = 0; rank < std::ssize(activities); ++rank) {
    const Activity& activity = activities[rank];
    const auto kind =
        std::tuple{every_rank ? rank : 0, activity.state, activity.call, activity.place, activity.awaited};
    const std::size_t index = by_kind.try_emplace(kind, rows.size()).first->second;
    if (index == rows.size()) rows.push_back({&activity});
    rows[index].ranks.push_back(rank);
    rows[index].hosts.insert(host_of(rank));
    rows[index].seconds = std::max(rows[index].seconds, activity.seconds);
  }
  if (every_rank || rows.size() <= kMaxRows) return rows;
  std::map<os::CodePlace, std::size_t> ranks_at;
  for (const Row& row : rows) ranks_at[row.activity->place] += row.ranks.size();
  std::stable_sort(rows.begin(), rows.end(), [&](const Row& a, const Row& b) {
    return ranks_at[a.activity->place] < ranks_at[b.activity->place];
  });
  return rows;
}

}  // namespace

std::string make_status_table(const std::vector<Activity>& activities, const HostNameOf& host_of, bool every_rank) {
  const std::vector<Row> rows = make_rows(activities, host_of, every_rank);
  const std::size_t shown = every_rank ? rows.size() : std::min(rows.size(), kMaxRows);
  std::vector<std::vector<std::string>> cells{{"RANKS", "HOST", "DOING", "FOR", "NEEDS"}};
  for (const Row& row : std::span{rows}.first(shown)) {
    const bool waits = row.activity->state == Activity::State::waiting;
    cells.push_back(
        {list_ranks(row.ranks), row.hosts.size() == 1 ? *row.hosts.begin() : fmt::format("{} hosts", row.hosts.size()),
         describe_doing(*row.activity), waits ? describe_duration(row.seconds) : "", row.activity->awaited});
  }
  std::string table = align_columns(cells);
  if (shown == rows.size()) return table;
  return fmt::format("{}...and {} more rows, which tutti-status --all shows.\n", table, rows.size() - shown);
}

}  // namespace tutti::wire
