// The algorithms over messages, within one team. Each picks its method by bytes and ranks, on which all agree.
#pragma once

#include <span>

#include "coll/arguments.hpp"
#include "coll/team.hpp"
#include "coll/vectors.hpp"

namespace tutti::coll::messages {

Routine barrier(Team team);
Routine bcast(Team team, Buffer data, int root);

// Straight to or from the root, for blocks of any sizes.
Routine gather_directly(Team team, Buffer mine, const Blocks& all, int root);
Routine scatter_directly(Team team, const Blocks& all, Buffer mine, int root);
// Every block has the same size. Up to kShortBlock, forwarding saves more in messages than the copies cost.
inline constexpr Count kShortBlock = 2 << 10;
Routine gather(Team team, Buffer mine, const Blocks& all, int root);
Routine scatter(Team team, const Blocks& all, Buffer mine, int root);

// Through the binomial tree under rank 0, in which a rank's subtree is itself and the next few.
// `bounds` cuts `stream` into the parts of those ranks.
int subtree_size(const Team& team);
Routine gather_up(Team team, std::byte* stream, std::span<const Count> bounds);
Routine scatter_down(Team team, std::byte* stream, std::span<const Count> bounds);

// Rank r has the part of `stream` from bounds[r] to bounds[r + 1], and ends with all of it.
// `informed` is a rank that has it all already.
Routine disseminate(Team team, std::byte* stream, std::span<const Count> bounds, int informed = -1);

// Bounds the requests that are open at once.
inline constexpr int kPartnersAtOnce = 32;
// With many ranks, blocks this short are better forwarded in a few large messages.
inline constexpr Count kTinyBlock = 256;

// With the communicator's peers, so also between two groups.
Routine exchange_pairwise(Collective& call, const Blocks& from, const Blocks& to);
Routine exchange_in_place(Team team, const Blocks& blocks);
// Every block has the same size. `from` and `to` may be one object.
Routine alltoall(Team team, const Blocks& from, const Blocks& to);

// From here it pays for each rank to combine only its own part.
inline constexpr Count kLongVector = 16 << 10;
// A longer reduction goes in slices, which bounds its scratch memory and lets malloc reuse it.
inline constexpr Count kLongestSlice = 8 << 20;

// These two combine in the order of coll/tree.hpp.
Routine reduce(Team team, Vectors vectors, int root);
// Rank r's `out` gets the result from bounds[r] to bounds[r + 1].
Routine reduce_scatter(Team team, Vectors vectors, std::span<const Count> bounds);

// Adds up, from the left, the largest subtrees that lie before the rank.
enum class Prefix { inclusive, exclusive };
Routine scan(Team team, Vectors vectors, Prefix prefix);
// Among so few, that order is one rank after another, and each passes on its result.
inline constexpr int kLongestChain = 3;
Routine scan_in_chain(Team team, Vectors vectors, Prefix prefix);

// Where each of `count` parts begins, and the last one ends.
template <class SizeOf>
std::span<Count> bounds_of(Collective& call, int count, SizeOf size_of) {
  const std::span<Count> bounds = call.scratch_array<Count>(count + 1);
  bounds[0] = 0;
  for (int part = 0; part < count; ++part) bounds[part + 1] = bounds[part] + size_of(part);
  return bounds;
}

// Nearly equal parts of `size` bytes, cut at multiples of `unit`.
inline std::span<Count> even_bounds(Collective& call, int count, Count size, Count unit = 1) {
  const Count units = size / unit;
  return bounds_of(call, count, [&](int part) { return (units / count + (part < units % count)) * unit; });
}

inline Buffer slice(const Buffer& stream, std::span<const Count> bounds, int first, int end) {
  return stream.part(bounds[first], bounds[end] - bounds[first]);
}
inline Buffer slice(const std::byte* stream, std::span<const Count> bounds, int first, int end) {
  return Buffer::of(stream + bounds[first], bounds[end] - bounds[first]);
}

}  // namespace tutti::coll::messages
