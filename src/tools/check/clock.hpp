#pragma once

#include <memory>
#include <vector>

#include "object/comm.hpp"

namespace tutti::tools::check {

// What a rank is sure to come after: a vector clock over the job's ranks, which leaves out those with nothing to say.
//
// Some ways of waiting for another rank carry no clock, such as a probe or a flag in a window. After such a *blind
// step* a rank may come after anything. So two accesses are compared only if they come after the same blind steps.
struct Clock {
  struct Entry {
    std::int64_t rank;
    std::int64_t completions;  // of one-sided accesses
    std::int64_t blind_steps;
  };

  void join(const Clock& other);
  std::int64_t completions_of(std::int64_t rank) const;
  // Equal for clocks that come after the same blind steps.
  std::uint64_t view() const;

  std::vector<Entry> entries;  // by ascending rank

  static auto fields(auto& self) { return std::tie(self.entries); }
};

// Any thread may call these, under a lane's lock too. Blind steps count once `start_clock` has been called.
void start_clock();
std::shared_ptr<const Clock> own_clock();
void learn(const Clock& other);
void note_blind_step();
// Returns the completion's number.
std::int64_t note_completion();

// A barrier after which each member knows what all knew.
void synchronize(Comm& comm);

}  // namespace tutti::tools::check
