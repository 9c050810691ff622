#include "object/group_algebra.hpp"

#include "base/error.hpp"
#include "object/predefined.hpp"

namespace tutti {
namespace {

[[gnu::constructor]] void make_empty_group() {
  new Group{Predefined{static_cast<HandleIndex>(GroupId::mpi_group_empty)}};
}

template <class Keep>
std::vector<PeerId> members_if(const Group& group, Keep keep) {
  std::vector<PeerId> members;
  for (int rank = 0; rank < group.size(); ++rank) {
    if (keep(rank)) members.push_back(group.peer(rank));
  }
  return members;
}

std::vector<PeerId> members_outside(const Group& group, const Group& other) {
  return members_if(group, [&](int rank) { return other.rank_of(group.peer(rank)) == kUndefined; });
}

std::vector<bool> mark_distinct(const Group& group, std::span<const int> ranks) {
  std::vector<bool> marked(group.size());
  for (const int rank : ranks) {
    check_rank(group, rank);
    if (marked[rank]) fail(ErrorClass::rank, "Rank {} is listed twice. Each rank may appear only once.", rank);
    marked[rank] = true;
  }
  return marked;
}

}  // namespace

std::vector<PeerId> members_of(const Group& group) {
  return members_if(group, [](int) { return true; });
}

Ref<Group> derive_group(const Group& origin, std::vector<PeerId> members) {
  if (members.empty()) return &predefined<Group>(GroupId::mpi_group_empty);
  Ref<Group> group = make_ref<Group>(std::move(members));
  group->session = origin.session;
  return group;
}

Ref<Group> derive_group(const Group& origin, const RankSet& ranks) {
  if (ranks.runs.size() == 1 && ranks.runs[0].count > 1 && origin.is_strided()) {
    const auto [first, step, count] = ranks.runs[0];
    const int stride = to_int(origin.peer(first + step)) - to_int(origin.peer(first));
    Ref<Group> group = make_ref<Group>(origin.peer(first), stride, count);
    group->session = origin.session;
    return group;
  }
  std::vector<PeerId> members;
  for (const int rank : ranks.list()) members.push_back(origin.peer(rank));
  return derive_group(origin, std::move(members));
}

Ref<Group> include_ranks(const Group& group, std::span<const int> ranks) {
  mark_distinct(group, ranks);
  std::vector<PeerId> members;
  members.reserve(ranks.size());
  for (const int rank : ranks) members.push_back(group.peer(rank));
  return derive_group(group, std::move(members));
}

Ref<Group> exclude_ranks(const Group& group, std::span<const int> ranks) {
  const std::vector<bool> excluded = mark_distinct(group, ranks);
  return derive_group(group, members_if(group, [&](int rank) { return !excluded[rank]; }));
}

std::vector<int> expand_ranges(const Group& group, std::span<const RankRange> ranges) {
  std::vector<int> ranks;
  for (const auto& [first, last, stride] : ranges) {
    const Count distance = Count{last} - first;
    if (stride == 0 || distance * stride < 0) {
      fail(ErrorClass::arg, "A stride of {} never leads from rank {} to rank {}.", stride, first, last);
    }
    for (Count step = 0; step <= distance / stride; ++step) {
      ranks.push_back(static_cast<int>(first + step * stride));
      check_rank(group, ranks.back());
    }
    // More ranks than members means a repeat, which the caller reports.
    if (std::ssize(ranks) > group.size()) break;
  }
  return ranks;
}

Ref<Group> group_union(const Group& first, const Group& second) {
  std::vector<PeerId> members = members_of(first);
  for (const PeerId peer : members_outside(second, first)) members.push_back(peer);
  return derive_group(first.size() > 0 ? first : second, std::move(members));
}

Ref<Group> group_intersection(const Group& first, const Group& second) {
  const auto in_second = [&](int rank) { return second.rank_of(first.peer(rank)) != kUndefined; };
  return derive_group(first, members_if(first, in_second));
}

Ref<Group> group_difference(const Group& first, const Group& second) {
  return derive_group(first, members_outside(first, second));
}

Likeness compare(const Group& first, const Group& second) {
  if (first.size() != second.size() || !is_subset(first, second)) return Likeness::unequal;
  for (int rank = 0; rank < first.size(); ++rank) {
    if (first.peer(rank) != second.peer(rank)) return Likeness::similar;
  }
  return Likeness::identical;
}

bool is_subset(const Group& part, const Group& whole) { return members_outside(part, whole).empty(); }

void check_rank(const Group& group, int rank) {
  if (rank >= 0 && rank < group.size()) return;
  fail(ErrorClass::rank, "There is no rank {} in a group of size {}.", rank, group.size());
}

}  // namespace tutti
