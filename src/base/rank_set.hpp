#pragma once

#include <compare>
#include <tuple>
#include <vector>

namespace tutti {

// A sequence of ranks as arithmetic runs, so that a regular one of any length takes a few bytes.
struct RankSet {
  struct Run {
    int first;
    int step;
    int count;
    friend auto operator<=>(const Run&, const Run&) = default;
  };

  void add(int rank);
  std::vector<int> list() const;

  std::vector<Run> runs;

  friend auto operator<=>(const RankSet&, const RankSet&) = default;
  static auto fields(auto& self) { return std::tie(self.runs); }
};

}  // namespace tutti
