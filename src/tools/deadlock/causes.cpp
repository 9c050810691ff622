#include "tools/deadlock/causes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "wire/activity.hpp"

namespace tutti::tools {
namespace {

constexpr std::size_t kMaxMentions = 4;

struct Callers {
  const PastCollective* call = nullptr;
  std::vector<int> ranks;
};

std::string describe_disagreement(const std::map<std::uint64_t, Callers>& by_signature) {
  const PastCollective& any = *by_signature.begin()->second.call;
  std::string text = fmt::format("The ranks of {} disagree on a collective call:\n", any.comm);
  std::size_t mentions = 0;
  for (const auto& [signature, callers] : by_signature) {
    if (++mentions > kMaxMentions) break;
    text += fmt::format("  {} called {}\n", wire::name_ranks(callers.ranks), callers.call->call);
  }
  return text;
}

// Empty unless exactly one part of the envelope is wrong.
std::string describe_near_miss(const Want& want, const Unreceived& message) {
  const bool same_comm = want.context == message.context;
  const bool same_source = want.peer == kAnySource || want.peer == message.source;
  const bool same_tag = want.tag == kAnyTag || want.tag == message.tag;
  if (want.kind != Want::Kind::message || same_comm + same_source + same_tag != 2) return {};
  if (!same_tag) return fmt::format("from rank {} with tag {}, not {}", message.source, message.tag, want.tag);
  if (!same_source) return fmt::format("with tag {} from rank {}, not {}", message.tag, message.source, want.peer);
  return fmt::format("from rank {} with tag {}, but not on {}", message.source, message.tag, want.comm);
}

std::string first_near_miss(const Snapshot& snapshot) {
  for (const Wait& wait : snapshot.waits) {
    for (const Want& want : wait.wants) {
      for (const Unreceived& message : snapshot.unreceived) {
        if (std::string miss = describe_near_miss(want, message); !miss.empty()) return miss;
      }
    }
  }
  return {};
}

bool waits_to_send(const Snapshot& snapshot) {
  const Wait& wait = snapshot.waits[0];
  const auto is_send = [](const Want& want) { return want.kind == Want::Kind::receiver; };
  return !wait.call.starts_with("MPI_Ssend") && std::any_of(wait.wants.begin(), wait.wants.end(), is_send);
}

}  // namespace

std::string describe_mismatched_collectives(const Snapshots& snapshots) {
  using Point = std::tuple<std::uint64_t, std::uint64_t, int>;  // sequence number, context and leader
  std::map<Point, std::map<std::uint64_t, Callers>> points;
  for (const auto& [rank, snapshot] : snapshots) {
    for (const PastCollective& call : snapshot.collectives) {
      Callers& callers = points[{call.sequence, call.context, call.leader}][call.signature];
      callers.call = &call;
      // Each of a rank's waiting threads lists the same calls.
      if (callers.ranks.empty() || callers.ranks.back() != rank) callers.ranks.push_back(rank);
    }
  }
  for (const auto& [point, by_signature] : points) {
    if (by_signature.size() > 1) return describe_disagreement(by_signature);
  }
  return {};
}

std::string describe_near_misses(const Snapshots& snapshots, const std::vector<int>& ranks) {
  std::string text;
  std::size_t count = 0;
  for (const int rank : ranks) {
    const std::string miss = first_near_miss(snapshots.at(rank));
    if (miss.empty() || ++count > kMaxMentions) continue;
    text += fmt::format("Near miss: rank {} holds a message {}.\n", rank, miss);
  }
  if (count > kMaxMentions) text += fmt::format("...and near misses on {} more ranks.\n", count - kMaxMentions);
  return text;
}

std::string describe_buffering(const Snapshots& snapshots, const std::vector<int>& cycle) {
  if (std::none_of(cycle.begin(), cycle.end(), [&](int rank) { return waits_to_send(snapshots.at(rank)); })) return {};
  return "A send may wait for its receive, so a program must not rely on buffering. "
         "Post the receive first with MPI_Irecv, or use MPI_Sendrecv.\n";
}

}  // namespace tutti::tools
