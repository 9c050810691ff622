#pragma once

#include <set>
#include <vector>

#include "tools/deadlock/snapshot.hpp"

namespace tutti::tools {

// Decides whether the job is deadlocked. It has no clock and sends nothing itself.
//
// Ranks volunteer snapshots, which may be stale by the time they are read. When they suggest a deadlock, the ranks in
// it are asked again. Those whose version is unchanged were all waiting at the moment of asking, and only they count.
class Inquiry {
 public:
  struct Step {
    std::uint64_t round = 0;
    std::vector<int> ranks_to_ask;
    std::vector<int> stuck;  // proven
    bool is_likely = false;  // nothing is proven, but nothing stirs either
    bool overdue = false;    // nothing is proven, but a rank has waited for very long
    Snapshots evidence;      // for any finding
  };

  explicit Inquiry(int job_size) : job_size_{job_size} {}

  void on_snapshot(Snapshot snapshot);
  // Call about as often as stalled ranks wake.
  Step on_tick(const std::vector<int>& lost);
  // Whether ticks would do nothing until the next snapshot.
  bool is_idle() const { return !has_news_ && !round_is_open_; }

 private:
  static constexpr int kPatience = 12;  // ticks

  Step open_round(const std::vector<int>& lost);
  Step close_round(const std::vector<int>& lost);
  bool has_overdue(const Snapshots& snapshots) const;

  int job_size_;
  Snapshots latest_;
  bool has_news_ = false;
  bool is_growing_ = false;
  bool said_overdue_ = false;
  bool said_likely_ = false;
  int ticks_waited_ = 0;

  bool round_is_open_ = false;
  std::uint64_t round_ = 0;
  std::set<int> unanswered_;
  Snapshots confirmed_;
};

}  // namespace tutti::tools
