// New groups from old. An empty result is MPI_GROUP_EMPTY, and bad ranks fail with ErrorClass::rank.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/rank_set.hpp"
#include "object/group.hpp"

namespace tutti {

enum class Likeness { identical = 201, congruent, similar, unequal };

// First, last and stride.
using RankRange = std::array<int, 3>;

std::vector<PeerId> members_of(const Group& group);
// The result belongs to the same session as `origin`.
Ref<Group> derive_group(const Group& origin, std::vector<PeerId> members);

Ref<Group> derive_group(const Group& origin, const RankSet& ranks);

Ref<Group> include_ranks(const Group& group, std::span<const int> ranks);
Ref<Group> exclude_ranks(const Group& group, std::span<const int> ranks);
std::vector<int> expand_ranges(const Group& group, std::span<const RankRange> ranges);

Ref<Group> group_union(const Group& first, const Group& second);
Ref<Group> group_intersection(const Group& first, const Group& second);
Ref<Group> group_difference(const Group& first, const Group& second);

Likeness compare(const Group& first, const Group& second);
bool is_subset(const Group& part, const Group& whole);
void check_rank(const Group& group, int rank);

}  // namespace tutti
