#include "wire/placement.hpp"

#include <algorithm>
#include <cstdint>

namespace tutti::wire {
namespace {

// Where rank 0's host has its turn again, if all repeats from there; otherwise the size.
int period_of(int size, const std::function<int(int)>& host_of_rank) {
  const int first = host_of_rank(0);
  int period = 1;
  while (period < size && host_of_rank(period) == first) ++period;
  while (period < size && host_of_rank(period) != first) ++period;
  for (int rank = period; rank < size; ++rank) {
    if (host_of_rank(rank) != host_of_rank(rank % period)) return size;
  }
  return period;
}

}  // namespace

Placement::Placement(int size, const std::function<int(int)>& host_of_rank) {
  for (int rank = 0, period = size > 0 ? period_of(size, host_of_rank) : 0; rank < period; ++rank) {
    const int host = host_of_rank(rank);
    if (runs_.empty() || runs_.back().host != host) runs_.push_back({.host = host});
    runs_.back().end = rank + 1;
  }
}

int Placement::host_of(int rank) const {
  if (runs_.empty()) return 0;
  const int offset = rank % runs_.back().end;
  return std::partition_point(runs_.begin(), runs_.end(), [&](const Run& run) { return run.end <= offset; })->host;
}

std::vector<int> Placement::ranks_on(int host, int job_size) const {
  const std::vector<Run> runs = runs_.empty() ? std::vector<Run>{{.end = job_size, .host = 0}} : runs_;
  std::vector<int> ranks;
  for (std::int64_t period = 0; period < job_size; period += runs.back().end) {
    std::int64_t begin = period;
    for (const Run& run : runs) {
      const std::int64_t end = std::min<std::int64_t>(period + run.end, job_size);
      for (std::int64_t rank = begin; run.host == host && rank < end; ++rank) ranks.push_back(static_cast<int>(rank));
      begin = end;
    }
  }
  return ranks;
}

}  // namespace tutti::wire
