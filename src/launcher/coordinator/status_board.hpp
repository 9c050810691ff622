#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "launcher/tree/event_loop.hpp"
#include "launcher/tree/tree.hpp"
#include "wire/activity.hpp"

namespace tutti::launcher {

// Asks the ranks what they are doing, for tutti-status and for a job that has run out of time.
class StatusBoard {
 public:
  struct Job {
    int number = 0;  // in order of launch
    wire::JobDescription description;
    std::vector<bool> ended;  // by rank
  };
  using Reader = std::function<void(const std::string& table)>;

  explicit StatusBoard(Tree& tree) : tree_{tree} {}

  // Calls `reader` from a later turn of the loop, within a few seconds. `every_rank` keeps alike ranks apart.
  void survey(const std::vector<Job>& jobs, bool every_rank, Reader reader);
  // The same, and lets the jobs write their profiles before `reader` is called.
  void survey_at_end(const std::vector<Job>& jobs, Reader reader);

  void on_note(const wire::Note& note);
  void watch(EventLoop& loop);

 private:
  struct Sheet {
    Job job;
    std::vector<wire::Activity> activities;  // by rank
  };

  struct Survey {
    std::vector<Sheet> sheets;
    std::int64_t missing = 0;
    os::Nanoseconds deadline = 0;
    bool every_rank = false;
    Reader reader;
  };

  void conclude(std::uint64_t request);

  Tree& tree_;
  std::uint64_t requests_ = 0;
  std::uint64_t last_survey_ = 0;  // the request of `survey_at_end`
  std::map<std::uint64_t, Survey> surveys_;
};

}  // namespace tutti::launcher
