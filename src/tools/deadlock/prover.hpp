#pragma once

#include <vector>

#include "tools/deadlock/snapshot.hpp"

namespace tutti::tools {

// A lock may come from any rank of its window. Where a waiting rank holds one in the way, it must come from that rank.
Snapshots with_lock_holders(Snapshots snapshots);

// The ranks that can never go on, ascending, given that the snapshots all held at one moment.
// A rank with no snapshot may do anything, unless it is `lost`.
std::vector<int> find_stuck_ranks(int job_size, const Snapshots& snapshots, const std::vector<int>& lost = {});

// Whether every rank is idle, and only another thread or the end of a loop of tests could get the job going again.
bool is_likely_stuck(int job_size, const Snapshots& snapshots, const std::vector<int>& lost = {});

}  // namespace tutti::tools
