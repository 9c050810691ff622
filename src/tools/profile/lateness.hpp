#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/profile/record.hpp"

namespace tutti::tools {

// Finds from all ranks' samples who was waiting at each moment, and which code of which rank it was waiting for.
class Lateness {
 public:
  using Line = std::pair<std::string, std::string>;  // the call, and its place

  // A stretch of code between two calls.
  struct Cause {
    Line from;  // empty at the start
    Line to;
    os::Nanoseconds waited = 0;  // by all others together
    std::map<int, os::Nanoseconds> by_late_rank;
    std::map<Line, os::Nanoseconds> by_waiting_line;
  };

  struct Share {
    Count waiting = 0;  // samples
    Count inside = 0;
  };

  struct Findings {
    os::Nanoseconds period = 0;
    std::vector<Cause> causes;  // the largest first
    std::map<Line, Share> shares;
  };

  void add(int rank, const RankRecord& record, const std::vector<std::string>& lines);
  Findings find() const;

 private:
  // The samples' sites index `lines_`.
  std::map<int, Samples> samples_;
  std::vector<Line> lines_;
  std::map<Line, std::int32_t> line_numbers_;
};

}  // namespace tutti::tools
