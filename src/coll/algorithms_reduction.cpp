// Reductions and scans. Every method follows coll/tree.hpp, so the bits do not depend on which is chosen.
#include <algorithm>

#include "coll/algorithms.hpp"
#include "coll/tree.hpp"

namespace tutti::coll::messages {
namespace {

// One rank's place in the tree, and what it has combined so far.
struct Walk {
  Walk(const Team& team, const Vectors& reduction, int root_rank)
      : tree{team.size},
        vectors{reduction},
        root{root_rank},
        leaf{tree.leaf_of(team.rank)},
        holds_leaf{holder_of(leaf) == team.rank},
        mate{tree.is_pair(leaf) ? team.rank ^ 1 : kProcNull},
        partial{vectors.input()},
        call_{team.call} {}

  int holder_of(int any_leaf) const { return tree.holder(any_leaf, 1, root); }

  // Memory is taken only by the ranks that need it. The first size asked for must be the largest.
  Buffer work() {
    if (!vectors.out) vectors = vectors.between(vectors.input(), call_.scratch_buffer(vectors.size, vectors.kind()));
    return vectors.output();
  }
  Buffer inbox(Count bytes) {
    if (!inbox_.data) inbox_ = call_.scratch_buffer(bytes, vectors.kind());
    return inbox_.part(0, bytes);
  }
  // Combines the inbox with the same stretch of the partial result.
  void absorb(bool own_is_left, Count offset, Count bytes) {
    const Buffer own = partial.part(offset, bytes);
    const Buffer other = inbox_.part(0, bytes);
    vectors.combine(own_is_left ? own : other, own_is_left ? other : own, work().part(offset, bytes));
    partial = work();
  }

  const Tree tree;
  Vectors vectors;
  const int root;
  const int leaf;
  const bool holds_leaf;
  const int mate;  // the leaf's other rank
  Buffer partial;

 private:
  Collective& call_;
  Buffer inbox_;
};

Routine merge_pair(Team team, Walk& walk) {
  const Count size = walk.vectors.size;
  if (walk.holds_leaf) {
    team.receive(walk.mate, walk.inbox(size));
  } else {
    team.send(walk.mate, walk.partial);
  }
  co_await team.transfers();
  if (walk.holds_leaf) walk.absorb(team.rank < walk.mate, 0, size);
}

Routine fold_pairs(const Team& team, Walk& walk) { return walk.mate == kProcNull ? Routine{} : merge_pair(team, walk); }

// Subtrees swap whole vectors, so every leaf ends with the result.
Routine swap_vectors(Team team, Walk& walk) {
  const Count size = walk.vectors.size;
  for (int bit = 1; bit < walk.tree.leaves; bit *= 2) {
    const int partner = walk.holder_of(walk.leaf ^ bit);
    team.send(partner, walk.partial);
    team.receive(partner, walk.inbox(size));
    co_await team.transfers();
    walk.absorb((walk.leaf & bit) == 0, 0, size);
  }
}

// Whole vectors go up the tree, to the root.
Routine climb(Team team, Walk& walk) {
  const Count size = walk.vectors.size;
  for (int width = 1; width < walk.tree.leaves; width *= 2) {
    const int first = walk.leaf / width * width;
    const int sibling = walk.tree.holder(first ^ width, width, walk.root);
    if (walk.tree.holder(first & ~width, 2 * width, walk.root) != team.rank) {
      team.send(sibling, walk.partial);
      break;
    }
    team.receive(sibling, walk.inbox(size));
    co_await team.transfers();
    walk.absorb((first & width) == 0, 0, size);
  }
  co_await team.transfers();
}

// Halving goes from the nearest partner to the farthest, to keep to the tree, and so leaves each leaf with the
// segment whose number is its own with the bits reversed. The reverse holds too.
int segment_of(int leaf, int leaves) {
  int segment = 0;
  for (int bit = 1; bit < leaves; bit *= 2) segment = 2 * segment + ((leaf & bit) != 0);
  return segment;
}

Routine halve(Team team, Walk& walk, std::span<const Count> bounds) {
  const int leaves = walk.tree.leaves;
  const int segment = segment_of(walk.leaf, leaves);
  const Count largest_half = std::max(bounds[leaves / 2], bounds[leaves] - bounds[leaves / 2]);
  for (int bit = 1, width = leaves / 2; bit < leaves; bit *= 2, width /= 2) {
    const int partner = walk.holder_of(walk.leaf ^ bit);
    const int kept = segment / width * width;
    const Count bytes = bounds[kept + width] - bounds[kept];
    team.receive(partner, walk.inbox(largest_half).part(0, bytes));
    team.send(partner, slice(walk.partial, bounds, kept ^ width, (kept ^ width) + width));
    co_await team.transfers();
    walk.absorb((walk.leaf & bit) == 0, bounds[kept], bytes);
  }
}

// Undoes the halving, towards the root or every leaf.
Routine collect(Team team, Walk& walk, std::span<const Count> bounds) {
  const int leaves = walk.tree.leaves;
  const int segment = segment_of(walk.leaf, leaves);
  const bool to_all = walk.root == kEveryRank;
  const int way_to_root = to_all ? 0 : walk.leaf ^ walk.tree.leaf_of(walk.root);
  for (int bit = leaves / 2, width = 1; bit > 0; bit /= 2, width *= 2) {
    const int partner = walk.holder_of(walk.leaf ^ bit);
    const int held = segment / width * width;
    const bool is_last_step = (way_to_root & bit) != 0;
    if (!is_last_step) team.receive(partner, slice(walk.work(), bounds, held ^ width, (held ^ width) + width));
    if (is_last_step || to_all) team.send(partner, slice(walk.work(), bounds, held, held + width));
    co_await team.transfers();
    if (is_last_step) break;
  }
}

Routine reduce_to(Team team, Vectors vectors, int root) {
  Walk walk{team, vectors, root};
  co_await fold_pairs(team, walk);
  if (walk.holds_leaf && vectors.size >= kLongVector && vectors.size / vectors.unit() >= walk.tree.leaves) {
    const std::span<const Count> bounds = even_bounds(team, walk.tree.leaves, vectors.size, vectors.unit());
    co_await halve(team, walk, bounds);
    co_await collect(team, walk, bounds);
  } else if (walk.holds_leaf && root == kEveryRank) {
    co_await swap_vectors(team, walk);
  } else if (walk.holds_leaf) {
    co_await climb(team, walk);
  }
  if (root != kEveryRank || walk.mate == kProcNull) co_return;
  if (walk.holds_leaf) {
    team.send(walk.mate, vectors.output());
  } else {
    team.receive(walk.mate, vectors.output());
  }
  co_await team.transfers();
}

Routine keep_own(const Team& team, const Vectors& vectors) {
  team.call.copy(vectors.input(), vectors.output());
  return {};
}

// `block_of` gives each rank's block of the input, and the own block's result goes to `result`.
template <class BlockOf>
Routine reduce_blocks(Team team, Vectors vectors, BlockOf block_of, Buffer result) {
  // The blocks are first put where the halving will leave them with their owners.
  const Tree tree{team.size};
  const std::span<const Count> segments = bounds_of(team, tree.leaves, [&](int segment) {
    const int leaf = segment_of(segment, tree.leaves);
    const int first = tree.first_rank(leaf);
    return block_of(first).size + (tree.is_pair(leaf) ? block_of(first + 1).size : 0);
  });
  const Buffer arranged = team.call.scratch_buffer(segments.back(), vectors.kind());
  for (int leaf = 0; leaf < tree.leaves; ++leaf) {
    Count place = segments[segment_of(leaf, tree.leaves)];
    for (int rank = tree.first_rank(leaf); rank < tree.first_rank(leaf + 1); ++rank) {
      const Buffer block = block_of(rank);
      copy(block, arranged.part(place));
      place += block.size;
    }
  }

  vectors.size = segments.back();
  Walk walk{team, vectors.between(arranged, arranged), kEveryRank};
  const Count own_size = block_of(team.rank).size;
  co_await fold_pairs(team, walk);
  if (walk.holds_leaf) {
    co_await halve(team, walk, segments);
    const Buffer sums = arranged.part(segments[segment_of(walk.leaf, tree.leaves)]);
    if (walk.mate != kProcNull) team.send(walk.mate, sums.part(own_size, block_of(walk.mate).size));
    copy(sums.part(0, own_size), result);
  } else {
    team.receive(walk.mate, result.part(0, own_size));
  }
  co_await team.transfers();
}

// `sum` is a stretch of the sum over the own subtree of `width` leaves. If there are leaves before that subtree,
// `before` gets the same stretch of their sum. Siblings share the work on a long vector, each taking half.
Routine sum_leaves_before(Team team, const Walk& walk, int width, Buffer sum, std::byte* before) {
  const Vectors& vectors = walk.vectors;
  const bool is_left = (walk.leaf & width) == 0;
  const int sibling = walk.holder_of(walk.leaf ^ width);
  if (2 * width == walk.tree.leaves) {
    if (is_left) team.send(sibling, sum);
    if (!is_left) team.receive(sibling, before, sum.size);
    co_await team.transfers();
    co_return;
  }

  const bool shares = vectors.size >= kLongVector;
  const Count cut = sum.size / vectors.unit() / 2 * vectors.unit();
  const Count own = shares && !is_left ? cut : 0;
  const Count own_size = shares && is_left ? cut : sum.size - own;
  const Count other = shares && is_left ? cut : 0;
  const Count other_size = shares ? sum.size - own_size : sum.size;

  std::byte* const siblings_sum = team.call.scratch(own_size);
  const Buffer both = team.call.scratch_buffer(own_size);
  team.receive(sibling, siblings_sum, own_size);
  team.send(sibling, sum.data + other, other_size);
  co_await team.transfers();
  vectors.combine_in_order(is_left, sum.data + own, siblings_sum, both.data, own_size);
  co_await sum_leaves_before(team, walk, 2 * width, both, before + own);

  const bool parent_is_first = walk.leaf < 2 * width;
  const std::byte* before_right = is_left ? sum.data + own : siblings_sum;
  if (!parent_is_first && (shares || !is_left)) {
    vectors.combine(before + own, before_right, both.data, own_size);
    before_right = both.data;
  }
  if (shares) {
    if (!is_left || !parent_is_first) team.receive(sibling, before + other, other_size);
    if (is_left || !parent_is_first) team.send(sibling, is_left ? before_right : before + own, own_size);
    co_await team.transfers();
  }
  if (!is_left) copy(Buffer::of(before_right, own_size), Buffer::of(before + own, own_size));
}

}  // namespace

Routine reduce(Team team, Vectors vectors, int root) {
  return team.size == 1 ? keep_own(team, vectors) : reduce_to(team, vectors, root);
}

Routine reduce_scatter(Team team, Vectors vectors, std::span<const Count> bounds) {
  const Count slices = (vectors.size + kLongestSlice - 1) / kLongestSlice;
  const Count own_size = bounds[team.rank + 1] - bounds[team.rank];
  // In place, one slice's result would land on the operands of later slices.
  const bool is_staged = vectors.in == vectors.out && slices > 1;
  const Buffer out = vectors.output().part(0, own_size);
  const Buffer result = is_staged ? team.call.scratch_buffer(own_size, out.kind) : out;
  const auto offset = [&](int rank, Count slice) {
    return (bounds[rank + 1] - bounds[rank]) / vectors.unit() * slice / slices * vectors.unit();
  };
  const Arena::Mark mark = team.call.mark_scratch();
  for (Count slice = 0; slice < slices; ++slice) {
    const auto block_of = [&](int rank) {
      return vectors.input().part(bounds[rank] + offset(rank, slice), offset(rank, slice + 1) - offset(rank, slice));
    };
    co_await reduce_blocks(team, vectors, block_of, result.part(offset(team.rank, slice)));
    team.call.rewind_scratch(mark);
  }
  if (is_staged) copy(result, out);
}

Routine scan_in_chain(Team team, Vectors vectors, Prefix prefix) {
  const Count size = vectors.size;
  const bool is_last = team.rank == team.size - 1;
  std::byte* const before = team.rank > 0 ? team.call.scratch(size) : nullptr;
  const std::byte* sum = vectors.in;
  if (team.rank > 0) {
    team.receive(team.rank - 1, before, size);
    co_await team.transfers();
    std::byte* const both = prefix == Prefix::inclusive ? vectors.out : is_last ? nullptr : team.call.scratch(size);
    if (both) vectors.combine(before, vectors.in, both, size);
    sum = both;
  }
  if (!is_last) team.send(team.rank + 1, sum, size);
  if (vectors.out) copy(Buffer::of(prefix == Prefix::inclusive ? sum : before, size), vectors.output());
  co_await team.transfers();
}

Routine scan(Team team, Vectors vectors, Prefix prefix) {
  const Count size = vectors.size;
  std::byte* const before = vectors.in == vectors.out && team.rank > 0 ? team.call.scratch(size) : vectors.out;
  Walk walk{team, vectors.between(vectors.in, nullptr), kEveryRank};
  co_await fold_pairs(team, walk);
  const Buffer leafs_sum = walk.partial;
  if (!walk.holds_leaf) {
    team.receive(walk.mate, before, size);
  } else if (team.size > 1) {
    co_await sum_leaves_before(team, walk, 1, leafs_sum, before);
  }
  if (walk.holds_leaf && walk.mate != kProcNull) {
    if (team.rank > 0) vectors.combine(before, vectors.in, walk.work().data, size);
    team.send(walk.mate, team.rank > 0 ? walk.work().data : vectors.in, size);
  }
  co_await team.transfers();

  if (prefix == Prefix::inclusive && team.rank > 0) {
    vectors.combine(before, vectors.in, vectors.out, size);
  } else if (vectors.out) {
    team.call.copy(Buffer::of(team.rank > 0 ? before : vectors.in, size), Buffer::of(vectors.out, size));
  }
}

}  // namespace tutti::coll::messages
