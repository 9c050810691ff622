// All-to-all exchanges.
#include <algorithm>

#include "coll/algorithms.hpp"

namespace tutti::coll::messages {
namespace {

constexpr int kManyRanks = 16;

// Bruck's algorithm: slot d holds what still has to travel d ranks, and moves by each bit of d in turn.
Routine alltoall_by_forwarding(Team team, const Blocks& from, const Blocks& to) {
  const Count each = from[0].size;
  const Blocks slots{team.call.scratch(team.size * each), each};
  const Blocks outgoing{team.call.scratch(team.size / 2 * each), each};
  const Blocks incoming{team.call.scratch(team.size / 2 * each), each};
  for (int slot = 0; slot < team.size; ++slot) copy(from[team.after(slot)], slots[slot]);
  for (int bit = 1; bit < team.size; bit *= 2) {
    int moved = 0;
    for (int slot = bit; slot < team.size; slot = (slot + 1) | bit) copy(slots[slot], outgoing[moved++]);
    team.send(team.after(bit), outgoing[0].data, moved * each);
    team.receive(team.after(-bit), incoming[0].data, moved * each);
    co_await team.transfers();
    moved = 0;
    for (int slot = bit; slot < team.size; slot = (slot + 1) | bit) copy(incoming[moved++], slots[slot]);
  }
  for (int slot = 0; slot < team.size; ++slot) team.call.copy(slots[slot], to[team.after(-slot)]);
}

}  // namespace

Routine exchange_pairwise(Collective& call, const Blocks& from, const Blocks& to) {
  Comm& comm = call.comm;
  const int peers = comm.peers->size();
  const int ring = std::max(peers, comm.size());
  for (int first = 0; first < ring; first += kPartnersAtOnce) {
    const bool has_own_block = first == 0 && !comm.is_inter();
    const int end = std::min(first + kPartnersAtOnce, ring);
    for (int step = first + has_own_block; step < end; ++step) {
      const int source = (comm.rank - step + ring) % ring;
      if (source < peers) call.receive(comm, source, to[source]);
    }
    for (int step = first + has_own_block; step < end; ++step) {
      const int target = (comm.rank + step) % ring;
      if (target < peers) call.send(comm, target, from[target]);
    }
    if (has_own_block) call.copy(from[comm.rank], to[comm.rank]);
    co_await call.transfers();
  }
}

// One partner at a time, so that one spare block is enough.
Routine exchange_in_place(Team team, const Blocks& blocks) {
  Count largest = 0;
  for (int rank = 0; rank < team.size; ++rank) largest = std::max(largest, blocks[rank].size);
  std::byte* const spare = team.call.scratch(largest);
  for (int step = 0; step < team.size; ++step) {
    const int partner = team.wrap(step - team.rank);
    if (partner == team.rank) continue;
    const Buffer block = blocks[partner];
    copy(block, Buffer::of(spare, block.size));
    team.receive(partner, block);
    team.send(partner, spare, block.size);
    co_await team.transfers();
  }
}

Routine alltoall(Team team, const Blocks& from, const Blocks& to) {
  if (team.size >= kManyRanks && from[0].size <= kTinyBlock) return alltoall_by_forwarding(team, from, to);
  return &from == &to ? exchange_in_place(team, to) : exchange_pairwise(team, from, to);
}

}  // namespace tutti::coll::messages
