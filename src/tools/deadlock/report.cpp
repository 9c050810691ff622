#include "tools/deadlock/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "tools/deadlock/causes.hpp"
#include "wire/activity.hpp"

namespace tutti::tools {
namespace {

constexpr std::size_t kMaxGroups = 12;
constexpr std::size_t kMaxWants = 3;

// Waits that differ at most in their peers and tags.
struct AlikeWaits {
  std::vector<int> ranks;
  std::vector<const Wait*> waits;
  int job_size = 1;

  template <class Value>
  bool all_have_same(Value value_of) const {
    for (std::size_t member = 1; member < waits.size(); ++member) {
      if (value_of(member) != value_of(0)) return false;
    }
    return true;
  }

  std::string peer_text(std::size_t index) const {
    const auto peer = [&](std::size_t member) { return waits[member]->wants[index].peer; };
    const auto distance = [&](std::size_t member) { return (peer(member) - ranks[member] + job_size) % job_size; };
    if (peer(0) == kAnySource) return "any rank";
    if (peer(0) == kUndefined) return "a process of another job";
    if (all_have_same(peer)) return fmt::format("rank {}", peer(0));
    const std::string example = fmt::format("(rank {} for rank {})", peer(0), ranks[0]);
    if (!all_have_same(distance)) return "another rank " + example;
    if (distance(0) == 0) return "itself";
    if (distance(0) == 1) return "the next rank";
    if (distance(0) == job_size - 1) return "the previous rank";
    return fmt::format("the rank {} further on {}", distance(0), example);
  }

  std::string tag_text(std::size_t index) const {
    const auto tag = [&](std::size_t member) { return waits[member]->wants[index].tag; };
    if (!all_have_same(tag)) return "various tags";
    return tag(0) == kAnyTag ? "any tag" : fmt::format("tag {}", tag(0));
  }

  std::string want_text(std::size_t index) const {
    const Want& want = waits[0]->wants[index];
    switch (want.kind) {
      case Want::Kind::message:
        return fmt::format("a message from {} with {} on {}", peer_text(index), tag_text(index), want.comm);
      case Want::Kind::receiver:
        return fmt::format("{} to receive its message with {} on {}", peer_text(index), tag_text(index), want.comm);
      case Want::Kind::collective: return "the other ranks of " + want.comm;
      case Want::Kind::lock:
        return fmt::format("{} lock of {} at {}", want.exclusive ? "an exclusive" : "a shared", want.comm,
                           want.peer == kAnySource ? "every rank" : peer_text(index));
      case Want::Kind::outside: break;
    }
    return "a transfer under way, or something outside MPI's messages";
  }

  std::string wants_text() const {
    const Wait& wait = *waits[0];
    const std::string_view joint = wait.any ? ", or " : ", and ";
    std::vector<std::string> said;
    std::string text;
    for (std::size_t index = 0; index < wait.wants.size(); ++index) {
      if (said.size() == kMaxWants) return fmt::format("{}{}{} more", text, joint, wait.wants.size() - index);
      std::string part = want_text(index);
      if (std::find(said.begin(), said.end(), part) != said.end()) continue;
      text.append(said.empty() ? "" : joint).append(part);
      said.push_back(std::move(part));
    }
    return text;
  }
};

std::string shape_of(const Wait& wait) {
  std::string shape = fmt::format("{} {} {}", wait.call, wait.place.file, wait.place.offset);
  for (const Want& want : wait.wants) {
    shape +=
        fmt::format("\n{} {} {} {}", static_cast<int>(want.kind), want.exclusive, std::min(want.peer, 0), want.comm);
  }
  return shape;
}

// The rarest come first, since the odd one out is usually to blame.
std::vector<AlikeWaits> group_waits(int job_size, const Snapshots& snapshots, const std::vector<int>& ranks) {
  std::vector<AlikeWaits> groups;
  std::map<std::string, std::size_t> by_shape;
  for (const int rank : ranks) {
    for (const Wait& wait : snapshots.at(rank).waits) {
      const std::size_t index = by_shape.try_emplace(shape_of(wait), groups.size()).first->second;
      if (index == groups.size()) groups.push_back({.job_size = job_size});
      if (!groups[index].ranks.empty() && groups[index].ranks.back() == rank) continue;
      groups[index].ranks.push_back(rank);
      groups[index].waits.push_back(&wait);
    }
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const AlikeWaits& a, const AlikeWaits& b) { return a.ranks.size() < b.ranks.size(); });
  return groups;
}

// A stuck rank that holds this one up. Of several, one in another call says more than a fellow in a collective.
std::optional<int> find_holder(int rank, const Snapshots& snapshots, const std::vector<int>& stuck) {
  std::optional<int> holder;
  for (const Wait& wait : snapshots.at(rank).waits) {
    for (const Want& want : wait.wants) {
      for (const int giver : want.givers.list()) {
        if (!std::binary_search(stuck.begin(), stuck.end(), giver)) continue;
        if (snapshots.at(giver).waits[0].call != wait.call) return giver;
        if (!holder || holder == rank) holder = giver;
      }
    }
  }
  return holder;
}

// Empty if the chain ends at a lost rank.
std::vector<int> find_cycle(const Snapshots& snapshots, const std::vector<int>& stuck) {
  std::vector<int> chain;
  std::map<int, std::size_t> places;
  for (std::optional<int> rank = stuck[0]; rank; rank = find_holder(*rank, snapshots, stuck)) {
    const auto [place, is_new] = places.try_emplace(*rank, chain.size());
    if (!is_new) return {chain.begin() + static_cast<std::ptrdiff_t>(place->second), chain.end()};
    chain.push_back(*rank);
  }
  return {};
}

std::string describe_cycle(const std::vector<int>& cycle) {
  constexpr std::size_t kShown = 6;
  if (cycle.empty()) return {};
  std::string text = "The cycle: ";
  for (std::size_t i = 0; i < cycle.size(); ++i) {
    if (i < kShown || i + 1 == cycle.size()) {
      text += fmt::format("{} -> ", cycle[i]);
    } else if (i == kShown) {
      text += "... -> ";
    }
  }
  return fmt::format("{}{}\n", text, cycle[0]);
}

}  // namespace

std::string describe_wants(const Wait& wait) { return AlikeWaits{.ranks = {0}, .waits = {&wait}}.wants_text(); }

std::string describe_waits(int job_size, const Snapshots& snapshots, const std::vector<int>& ranks) {
  const std::vector<AlikeWaits> groups = group_waits(job_size, snapshots, ranks);
  std::string text;
  for (std::size_t i = 0; i < std::min(groups.size(), kMaxGroups); ++i) {
    const Wait& wait = *groups[i].waits[0];
    text += fmt::format("{}: {} at {}\n  {} for {}\n", wire::name_ranks(groups[i].ranks), wait.call,
                        os::source_line(wait.place), groups[i].ranks.size() == 1 ? "waits" : "each waits",
                        groups[i].wants_text());
  }
  if (groups.size() > kMaxGroups) text += fmt::format("...and {} more kinds of wait.\n", groups.size() - kMaxGroups);
  return text + describe_mismatched_collectives(snapshots) + describe_near_misses(snapshots, ranks);
}

std::string describe_deadlock(int job_size, const Snapshots& snapshots, const std::vector<int>& stuck) {
  const std::vector<int> cycle = find_cycle(snapshots, stuck);
  return describe_cycle(cycle) + describe_waits(job_size, snapshots, stuck) + describe_buffering(snapshots, cycle);
}

}  // namespace tutti::tools
