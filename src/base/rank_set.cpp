#include "base/rank_set.hpp"

namespace tutti {

void RankSet::add(int rank) {
  if (!runs.empty()) {
    Run& last = runs.back();
    if (last.count == 1) last.step = rank - last.first;
    if (rank == last.first + last.step * last.count) {
      ++last.count;
      return;
    }
  }
  runs.push_back({.first = rank, .step = 0, .count = 1});
}

std::vector<int> RankSet::list() const {
  std::vector<int> ranks;
  for (const Run& run : runs) {
    for (int i = 0; i < run.count; ++i) ranks.push_back(run.first + run.step * i);
  }
  return ranks;
}

}  // namespace tutti
