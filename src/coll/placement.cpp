#include "coll/placement.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

namespace tutti::coll {

template <class Visit>
void Partition::for_each_run(int ranks, Visit visit) const {
  for (int period = 0; period < ranks; period += parts_.runs().back().end) {
    int first = period;
    for (const auto [end, part] : parts_.runs()) {
      if (first < ranks) visit(part, first, std::min(period + end, ranks));
      first = period + end;
    }
  }
}

Partition::Partition(wire::Placement parts, int ranks, int own_rank)
    : parts_{std::move(parts)}, own_part_{part_of(own_rank)}, own_members_{parts_.ranks_on(own_part_, ranks)} {
  for_each_run(ranks, [&](int part, int first, int end) {
    are_runs_ &= part == size();
    if (part == size()) {
      leaders_.push_back(first);
      starts_.push_back(0);
    }
    starts_[part + 1] += end - first;
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

int Partition::place_in_own(int rank) const {
  return static_cast<int>(std::ranges::lower_bound(own_members_, rank) - own_members_.begin());
}

void Partition::list(std::span<int> ranks) const {
  std::vector<int> next = starts_;
  for_each_run(starts_.back(), [&](int part, int first, int end) {
    while (first < end) ranks[next[part]++] = first++;
  });
}

Placement::Placement(int ranks, int own_rank, const std::function<int(int)>& host_of_rank) {
  std::unordered_map<int, int> part_of_host;
  std::pair<int, int> last{-1, 0};  // spares most ranks the look-up
  wire::Placement parts{ranks, [&](int rank) {
                          if (const int host = host_of_rank(rank); host != last.first)
                            last = *part_of_host.try_emplace(host, part_of_host.size()).first;
                          return last.second;
                        }};
  is_one_host = part_of_host.size() == 1;
  if (is_one_host || std::ssize(part_of_host) == ranks) return;

  // If a power of two divides the size, each aligned run of that length is a subtree: see coll/tree.hpp.
  auto host_changes = static_cast<unsigned>(ranks);
  for (const wire::Placement::Run& run : parts.runs()) host_changes |= run.end;
  subtree_size = 1 << std::countr_zero(host_changes);
  hosts.emplace(std::move(parts), ranks, own_rank);
}

}  // namespace tutti::coll
