// Checks that the ranks of a collective call agree. Each tells the next rank what it called, and where blocks differ
// in size tells each receiver what it sends. Nobody waits for these claims, but a blocking call then synchronizes, as
// it may.
#pragma once

#include <functional>

#include "datatype/op.hpp"
#include "object/comm.hpp"
#include "tools/check/data.hpp"

namespace tutti::tools::check {

enum class Flow { none, from_root, to_root, all, neighbors };

// What a rank sends, or what it receives.
struct Side {
  enum class Shape {
    repeated,                // one block for everyone, like every other rank's
    uniform,                 // a block for each, all alike
    repeated_unlike_others,  // one block for everyone
    listed,
  };

  Shape shape = Shape::repeated;
  std::function<Data(int index)> block;  // by rank or neighbour; empty for MPI_IN_PLACE
};

struct CollectiveCall {
  Comm& comm;
  Flow flow;
  Side out{};
  Side in{};
  int root = kUndefined;
  const Op* op = nullptr;
};

// Whether the program's current call is a collective that could make every rank wait for all. One with no data could,
// but libraries return from it at once and programs have come to rely on that.
bool may_synchronize(const CollectiveCall& call);
// The ranks of a side's blocks, by index; kProcNull where a block is not used.
std::vector<int> list_partners(const CollectiveCall& call, bool sends);

void listen_for_collectives();
void check_collective(const CollectiveCall& call);
void forget_collectives(const Comm& comm);
// Once every claim has arrived.
void report_unmet_collectives();

}  // namespace tutti::tools::check
