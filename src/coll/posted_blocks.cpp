#include "coll/posted_blocks.hpp"

#include "coll/algorithms.hpp"
#include "coll/post.hpp"

namespace tutti::coll {
namespace {

bool is_posted(const Collective& call, int other, const Buffer& block, Count limit) {
  const Partition& hosts = *call.state.placement.hosts;
  return block.size > 0 && block.size <= limit && hosts.part_of(other) != hosts.own_part();
}

// Puts the short blocks in the bag, and returns the others.
Blocks post_blocks(const Collective& call, const Blocks& blocks, Count limit, Mailbag& bag) {
  Blocks rest;
  for (int rank = 0; rank < call.comm.size(); ++rank) {
    const bool goes = is_posted(call, rank, blocks[rank], limit);
    if (goes) bag.add(call.comm.rank, rank, blocks[rank]);
    rest.add(goes ? Buffer{} : blocks[rank]);
  }
  return rest;
}

void open_letter(Collective& call, const Letter& letter, const Buffer& block) {
  if (std::ssize(letter.bytes) > block.size) call.note_truncation(letter.from, block.size);
  copy(Buffer::of(letter.bytes), block);
}

// Fills blocks from the bag, and returns those that are still to come.
Blocks open_letters(Collective& call, const Mailbag& bag, const Blocks& blocks, Count limit) {
  std::vector<bool> has_come(call.comm.size());
  for (const Letter& letter : bag.letters()) {
    open_letter(call, letter, blocks[letter.from]);
    has_come[letter.from] = true;
  }
  Blocks rest;
  for (int rank = 0; rank < call.comm.size(); ++rank) {
    const bool is_lost = call.is_spoilt() && is_posted(call, rank, blocks[rank], limit);
    rest.add(has_come[rank] || is_lost ? Buffer{} : blocks[rank]);
  }
  return rest;
}

}  // namespace

Routine gatherv_by_post(Collective& call, Buffer mine, const Blocks& all, int root) {
  Mailbag bag;
  if (is_posted(call, root, mine, messages::kShortBlock)) bag.add(call.comm.rank, root, std::exchange(mine, {}));
  co_await gather_letters(call, bag, root);
  const Blocks rest = call.comm.rank == root ? open_letters(call, bag, all, messages::kShortBlock) : Blocks{};
  co_await messages::gather_directly(Team{call}, mine, rest, root);
}

Routine scatterv_by_post(Collective& call, const Blocks& all, Buffer mine, int root) {
  Mailbag bag;
  const Blocks rest = call.comm.rank == root ? post_blocks(call, all, messages::kShortBlock, bag) : Blocks{};
  co_await scatter_letters(call, bag, root);
  for (const Letter& letter : bag.letters()) open_letter(call, letter, std::exchange(mine, {}));
  if (call.is_spoilt() && is_posted(call, root, mine, messages::kShortBlock)) mine = {};
  co_await messages::scatter_directly(Team{call}, rest, mine, root);
}

Count longest_posted_block(const Collective& call) {
  constexpr Count kMostAtLeader = 64 << 20;  // of a host of average size
  constexpr Count kEnvelope = 16;
  const auto& hosts = call.state.placement.hosts;
  if (!hosts) return 0;
  const Count pairs = Count{call.comm.size()} * (call.comm.size() / hosts->size());
  return std::clamp<Count>(kMostAtLeader / pairs - kEnvelope, 0, messages::kTinyBlock);
}

Routine alltoallv_by_post(Collective& call, const Blocks& from, const Blocks& to, Count limit) {
  Mailbag bag;
  const Blocks unsent = post_blocks(call, from, limit, bag);
  co_await exchange_letters(call, bag);
  const Blocks awaited = open_letters(call, bag, to, limit);
  const Routine rest = &from == &to ? messages::exchange_in_place(Team{call}, awaited)
                                    : messages::exchange_pairwise(call, unsent, awaited);
  co_await rest;
}

}  // namespace tutti::coll
