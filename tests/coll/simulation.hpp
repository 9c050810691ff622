// Runs the real algorithms for many ranks in one thread, over a stand-in for the p2p layer that counts.
#pragma once

#include <functional>
#include <vector>

#include "coll/routines.hpp"

namespace tutti::coll {

struct Simulation {
  struct Outcome {
    // A message takes one step, and a rank sends one and receives one at a time.
    int steps = 0;
    // The most that any one rank sent or received.
    Count bytes = 0;
    Count messages = 0;  // both ways
    Count network_messages = 0;
    Count network_bytes = 0;
    std::vector<ErrorClass> errors;  // by rank
  };

  // A send ends only when it is received, so an algorithm that leans on buffering is stuck, which throws.
  Outcome run(const std::function<Routine(Collective&, int rank)>& body) const;

  std::vector<std::int64_t> hosts;  // by rank
  int dead_rank = -1;
  static inline int running = -1;  // the rank whose code this is
};

}  // namespace tutti::coll
