#pragma once

#include <functional>
#include <tuple>
#include <vector>

namespace tutti::wire {

// Which host each rank is on. It keeps one period of the pattern, as runs, so a regular layout costs a few bytes for
// each host however many ranks there are.
class Placement {
 public:
  struct Run {
    int end;  // one past its last rank
    int host;
  };

  Placement() = default;  // every rank on host 0
  Placement(int size, const std::function<int(int rank)>& host_of_rank);
  explicit Placement(const std::vector<int>& host_by_rank)
      : Placement{static_cast<int>(host_by_rank.size()), [&](int rank) { return host_by_rank[rank]; }} {}

  // Of the first period.
  const std::vector<Run>& runs() const { return runs_; }
  int host_of(int rank) const;
  int period(int job_size) const { return runs_.size() < 2 ? job_size : runs_.back().end; }
  std::vector<int> ranks_on(int host, int job_size) const;

  static auto fields(auto& self) { return std::tie(self.runs_); }

 private:
  std::vector<Run> runs_;
};

}  // namespace tutti::wire
