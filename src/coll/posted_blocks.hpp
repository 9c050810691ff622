#pragma once

#include "coll/arguments.hpp"
#include "coll/collective.hpp"

namespace tutti::coll {

// Collectives with blocks of any sizes, on several hosts. A short block for another host goes as a letter, and any
// other straight to its rank.

Routine gatherv_by_post(Collective& call, Buffer mine, const Blocks& all, int root);
Routine scatterv_by_post(Collective& call, const Blocks& all, Buffer mine, int root);

// For an all-to-all: what a leader could hold for every pair of ranks. 0 if letters are of no use.
Count longest_posted_block(const Collective& call);
// In place if `from` and `to` are one object.
Routine alltoallv_by_post(Collective& call, const Blocks& from, const Blocks& to, Count limit);

}  // namespace tutti::coll
