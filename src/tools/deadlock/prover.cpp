#include "tools/deadlock/prover.hpp"

#include <algorithm>
#include <set>

namespace tutti::tools {
namespace {

// A graph in which a node can happen once enough of its causes can. Nodes 0 to size - 1 say "this rank goes on";
// the rest stand for waits and for sets of ranks. Equal sets share a node, which keeps the graph linear in the job.
class Possibilities {
 public:
  explicit Possibilities(int job_size) : nodes_(job_size), any_rank_{add_node(1)} {
    for (int rank = 0; rank < job_size; ++rank) nodes_[rank].effects.push_back(any_rank_);
  }

  void add(const Snapshot& snapshot, Snapshot::Escape sure_escape) {
    if (snapshot.escape >= sure_escape) allow(snapshot.rank);
    if (snapshot.escape == Snapshot::Escape::any_rank) nodes_[any_rank_].effects.push_back(snapshot.rank);
    for (const Wait& wait : snapshot.waits) add(wait, snapshot.rank);
  }

  void allow(int node) {
    if (std::exchange(nodes_[node].missing, 0) > 0) allowed_.push_back(node);
  }

  void spread() {
    while (!allowed_.empty()) {
      const int cause = allowed_.back();
      allowed_.pop_back();
      for (const int effect : nodes_[cause].effects) {
        if (--nodes_[effect].missing == 0) allowed_.push_back(effect);
      }
    }
  }

  bool is_possible(int node) const { return nodes_[node].missing <= 0; }

 private:
  struct Node {
    int missing = 1;
    std::vector<int> effects;
  };

  int add_node(int causes_needed) {
    nodes_.push_back({.missing = causes_needed});
    return static_cast<int>(nodes_.size()) - 1;
  }

  void add(const Wait& wait, int rank) {
    if (wait.wants.empty()) return allow(rank);
    const int ends = add_node(wait.any ? 1 : static_cast<int>(wait.wants.size()));
    nodes_[ends].effects.push_back(rank);
    for (const Want& want : wait.wants) {
      const int given = node_of(want.givers);
      nodes_[given].effects.push_back(ends);
    }
  }

  int node_of(const RankSet& givers) {
    const auto [entry, is_new] = sets_.try_emplace(givers);
    if (!is_new) return entry->second;
    entry->second = add_node(1);
    if (givers.runs.empty()) allow(entry->second);
    for (const int rank : givers.list()) nodes_[rank].effects.push_back(entry->second);
    return entry->second;
  }

  std::vector<Node> nodes_;
  int any_rank_;
  std::map<RankSet, int> sets_;
  std::vector<int> allowed_;  // and not yet spread
};

// Whether `snapshot` lacks a message that its peer has counted: one on its way there, or one that it sent later.
bool lags(const Snapshot& snapshot, int peer, const Tally& as_peer_counts) {
  const auto found = std::partition_point(snapshot.exchanges.begin(), snapshot.exchanges.end(),
                                          [&](const Tally& exchange) { return exchange.peer < peer; });
  const Tally own = found != snapshot.exchanges.end() && found->peer == peer ? *found : Tally{};
  return own.received < as_peer_counts.sent || own.sent < as_peer_counts.received;
}

std::vector<int> find_ranks_without_way_out(int job_size, const Snapshots& snapshots, const std::vector<int>& lost,
                                            Snapshot::Escape sure_escape) {
  const auto is_lost = [&](int rank) { return std::find(lost.begin(), lost.end(), rank) != lost.end(); };
  Possibilities possibilities{job_size};
  std::vector<int> waiting;
  for (int rank = 0; rank < job_size; ++rank) {
    if (is_lost(rank)) continue;
    const auto entry = snapshots.find(rank);
    if (entry == snapshots.end()) {
      possibilities.allow(rank);
      continue;
    }
    waiting.push_back(rank);
    possibilities.add(entry->second, sure_escape);
    for (const Tally& exchange : entry->second.exchanges) {
      const auto other = snapshots.find(static_cast<int>(exchange.peer));
      if (other == snapshots.end() || is_lost(other->first)) continue;
      if (lags(other->second, rank, exchange)) possibilities.allow(other->first);
    }
  }
  possibilities.spread();
  std::erase_if(waiting, [&](int rank) { return possibilities.is_possible(rank); });
  return waiting;
}

// Whether `giver` has left for good without giving it. Another thread could cancel a message that is only waited for.
bool has_forsaken(const Snapshot& giver, const Snapshot& waiter, const Wait& wait, const Want& want) {
  if (!giver.is_finalizing || giver.escape >= Snapshot::Escape::own_code) return false;
  if (want.kind == Want::Kind::collective) {
    const auto count = std::ranges::find(giver.final_counts, want.context, &CollectiveCount::context);
    return count != giver.final_counts.end() && count->begun < want.collectives_begun;
  }
  const auto is_ahead = [](const Snapshot& one, const Snapshot& other) {
    return std::ranges::any_of(
        one.exchanges, [&](const Tally& tally) { return tally.peer == other.rank && lags(other, one.rank, tally); });
  };
  const bool is_message = want.kind == Want::Kind::message || want.kind == Want::Kind::receiver;
  return is_message && want.peer == giver.rank && !wait.call.starts_with("MPI_Wait") && !is_ahead(giver, waiter) &&
         !is_ahead(waiter, giver);
}

// A thread whose call needs a rank that is in MPI_Finalize never returns, whatever the other threads do.
std::vector<int> find_forsaken_ranks(const Snapshots& snapshots) {
  std::set<std::tuple<RankSet, std::uint64_t, std::uint64_t>> possible_collectives;  // so that each is searched once
  const auto is_forsaken = [&](const Snapshot& waiter, const Wait& wait) {
    return !wait.any && !wait.is_polled && std::ranges::any_of(wait.wants, [&](const Want& want) {
      const std::tuple key{want.givers, want.context, want.collectives_begun};
      if (want.kind == Want::Kind::collective ? possible_collectives.contains(key) : want.peer < 0) return false;
      const bool is_lost = std::ranges::any_of(want.givers.list(), [&](int rank) {
        return snapshots.contains(rank) && has_forsaken(snapshots.at(rank), waiter, wait, want);
      });
      if (!is_lost && want.kind == Want::Kind::collective) possible_collectives.insert(key);
      return is_lost;
    });
  };
  const auto finalizes = [](const auto& entry) { return entry.second.is_finalizing; };
  if (std::none_of(snapshots.begin(), snapshots.end(), finalizes)) return {};
  std::vector<int> ranks;
  bool has_found = false;
  for (const auto& entry : snapshots) {
    const Snapshot& snapshot = entry.second;
    const bool is_stuck =
        snapshot.escape == Snapshot::Escape::own_code && !snapshot.may_be_revoked &&
        std::ranges::any_of(snapshot.waits, [&](const Wait& wait) { return is_forsaken(snapshot, wait); });
    has_found |= is_stuck;
    if (is_stuck || snapshot.is_finalizing) ranks.push_back(snapshot.rank);
  }
  return has_found ? ranks : std::vector<int>{};
}

using Holders = std::multimap<std::uint64_t, std::pair<int, HeldLock>>;  // by context

void narrow_to_holder(Want& want, const Holders& holders) {
  for (auto [entry, end] = holders.equal_range(want.context); entry != end; ++entry) {
    const auto& [holder, lock] = entry->second;
    const bool overlaps = lock.rank == want.peer || lock.rank == kAnySource || want.peer == kAnySource;
    if (!overlaps || !(want.exclusive || lock.is_exclusive != 0)) continue;
    // Windows with no common member may have one context.
    if (std::ranges::count(want.givers.list(), holder) == 0) continue;
    want.givers = {};
    return want.givers.add(holder);
  }
}

}  // namespace

Snapshots with_lock_holders(Snapshots snapshots) {
  Holders holders;
  for (const auto& [rank, snapshot] : snapshots) {
    for (const HeldLock& lock : snapshot.locks) holders.insert({lock.context, {rank, lock}});
  }
  for (auto& [rank, snapshot] : snapshots) {
    for (Wait& wait : snapshot.waits) {
      if (!wait.wants.empty() && wait.wants[0].kind == Want::Kind::lock) narrow_to_holder(wait.wants[0], holders);
    }
  }
  return snapshots;
}

std::vector<int> find_stuck_ranks(int job_size, const Snapshots& snapshots, const std::vector<int>& lost) {
  const std::vector<int> stuck = find_ranks_without_way_out(job_size, snapshots, lost, Snapshot::Escape::own_code);
  return stuck.empty() ? find_forsaken_ranks(snapshots) : stuck;
}

bool is_likely_stuck(int job_size, const Snapshots& snapshots, const std::vector<int>& lost) {
  return snapshots.size() + lost.size() >= static_cast<std::size_t>(job_size) &&
         std::all_of(snapshots.begin(), snapshots.end(), [](const auto& entry) { return entry.second.is_idle; }) &&
         find_ranks_without_way_out(job_size, snapshots, lost, Snapshot::Escape::anything).size() == snapshots.size();
}

}  // namespace tutti::tools
