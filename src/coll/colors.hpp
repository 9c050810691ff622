#pragma once

#include "base/rank_set.hpp"
#include "coll/collective.hpp"

namespace tutti::coll {

// The sorting of a split, in which no rank learns of every other's choice.

struct Choice {
  std::int64_t color;
  std::int64_t key;
  Context context;  // for the new communicator, which takes one of its members'
};

struct Alike {
  RankSet ranks;  // by key, and then by rank
  Context context;
  static auto fields(auto& self) { return std::tie(self.ranks, self.context); }
};

// Finds the ranks with this one's color, in a group on several hosts. If any color's ranks are so irregular that
// telling them would cost more than gathering all choices does, every rank is left with none. A rank whose color
// is kUndefined is otherwise like itself alone.
Routine find_alike(Collective& call, Choice own, Alike& alike);

}  // namespace tutti::coll
