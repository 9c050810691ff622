#pragma once

#include "coll/routine.hpp"
#include "io/access.hpp"
#include "io/outcome.hpp"
#include "io/tuning.hpp"

namespace tutti::io {

// What a rank brings to two-phase I/O.
struct Participation {
  Storage& storage;
  const Tuning& tuning;
  const Access& access;  // native and ascending
  Range positions;       // the part of the access to move, which may be empty; a read's lies within the file
  Range bounds;          // the addresses of all ranks' parts
  bool locks;
  bool in_background;  // whether to leave system calls to the worker thread
  Outcome& outcome;    // takes this rank's errors, after which it still serves the others
};

// Ranks send their short runs to aggregators, which meet the file in long ones.
coll::Routine two_phase(coll::Collective& call, const Participation& part);

}  // namespace tutti::io
