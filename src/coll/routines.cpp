// Turns a collective's arguments into streams, and hands them to the algorithms for one group or for two.
#include "coll/routines.hpp"

#include <algorithm>

#include "coll/algorithms.hpp"
#include "coll/hosts.hpp"
#include "coll/inter.hpp"
#include "coll/posted_blocks.hpp"

namespace tutti::coll {
namespace {

template <class Algorithm>
Routine on_packed_copies(Collective& call, const Reduction& reduction, Buffer in, Buffer out, Algorithm algorithm) {
  const Buffer packed_in = in.is_plain() ? in : call.scratch_buffer(in.size);
  const Buffer packed_out = out.is_plain() ? out : call.scratch_buffer(out.size);
  call.copy(in, packed_in);
  const Vectors vectors{reduction, packed_in, packed_out};
  co_await algorithm(vectors);
  call.copy(packed_out, out);
}

[[gnu::cold]] bool may_stay_on_device(const Collective& call, const Reduction& reduction, const Buffer& in,
                                      const Buffer& out) {
  const bool is_scan = call.signature.kind == Kind::scan || call.signature.kind == Kind::exscan;
  return reduction.bytes() >= Vectors::kShortestOnDevice && reduction.kernel && in.is_contiguous() &&
         out.is_contiguous() && !is_scan && !call.comm.is_inter();
}

// Runs an algorithm on the reduction's streams. The counts say how much this rank gives and gets.
template <class Algorithm>
Routine on_vectors(Collective& call, const Reduction& reduction, Count given, Count got, Algorithm algorithm) {
  if (reduction.bytes() == 0) return {};
  const Buffer in = given > 0 ? Buffer::of(reduction.in, given, *reduction.type).as(reduction.in_kind) : Buffer{};
  const Buffer out = got > 0 ? Buffer::of(reduction.out, got, *reduction.type).as(reduction.out_kind) : Buffer{};
  const bool are_plain = in.is_plain() && out.is_plain();
  if (!are_plain && !may_stay_on_device(call, reduction, in, out)) [[unlikely]]
    return on_packed_copies(call, reduction, in, out, algorithm);
  return algorithm(Vectors{reduction, in, out});
}

template <class Whole>
Routine slice_by_slice(Collective& call, const Reduction& reduction, Whole whole) {
  const Count step = std::max<Count>(messages::kLongestSlice / reduction.type->size(), 1);
  const Arena::Mark mark = call.mark_scratch();
  for (Count first = 0; first < reduction.count; first += step) {
    const Reduction slice = reduction.part(first, std::min(step, reduction.count - first));
    co_await whole(slice);
    call.rewind_scratch(mark);
  }
}

// The same for a reduction in which a rank gives all of the vector or nothing, and gets all or nothing.
template <class Algorithm>
Routine on_whole_vectors(Collective& call, const Reduction& reduction, bool gives, bool gets, Algorithm algorithm) {
  const auto whole = [&call, gives, gets, algorithm](const Reduction& slice) {
    return on_vectors(call, slice, gives ? slice.count : 0, gets ? slice.count : 0, algorithm);
  };
  if (reduction.bytes() <= messages::kLongestSlice) [[likely]]
    return whole(reduction);
  return slice_by_slice(call, reduction, whole);
}

Routine scan_with(Collective& call, const Reduction& reduction, messages::Prefix prefix) {
  const bool gets_result = prefix == messages::Prefix::inclusive || call.comm.rank > 0;
  return on_whole_vectors(call, reduction, true, gets_result,
                          [&call, prefix](const Vectors& vectors) { return hosts::scan(call, vectors, prefix); });
}

}  // namespace

Routine barrier(Collective& call) { return call.comm.is_inter() ? inter::barrier(call) : hosts::barrier(call); }

Routine bcast(Collective& call, Buffer data, int root) {
  return call.comm.is_inter() ? inter::bcast(call, data, root) : hosts::bcast(call, data, root);
}

Routine gather(Collective& call, Buffer mine, const Blocks& all, int root) {
  return call.comm.is_inter() ? inter::gather(call, mine, all, root) : hosts::gather(call, mine, all, root);
}

Routine gatherv(Collective& call, Buffer mine, const Blocks& all, int root) {
  if (call.comm.is_inter()) return inter::gather(call, mine, all, root);
  if (call.state.placement.hosts) return gatherv_by_post(call, mine, all, root);
  return messages::gather_directly(Team{call}, mine, all, root);
}

Routine scatter(Collective& call, const Blocks& all, Buffer mine, int root) {
  return call.comm.is_inter() ? inter::scatter(call, all, mine, root) : hosts::scatter(call, all, mine, root);
}

Routine scatterv(Collective& call, const Blocks& all, Buffer mine, int root) {
  if (call.comm.is_inter()) return inter::scatter(call, all, mine, root);
  if (call.state.placement.hosts) return scatterv_by_post(call, all, mine, root);
  return messages::scatter_directly(Team{call}, all, mine, root);
}

Routine allgather(Collective& call, Buffer mine, const Blocks& all) {
  return call.comm.is_inter() ? inter::allgather(call, mine, all) : hosts::allgather(call, mine, all);
}

Routine alltoall(Collective& call, const Blocks& from, const Blocks& to) {
  return call.comm.is_inter() ? messages::exchange_pairwise(call, from, to) : hosts::alltoall(call, from, to);
}

Routine alltoallv(Collective& call, const Blocks& from, const Blocks& to) {
  return call.comm.is_inter() ? messages::exchange_pairwise(call, from, to) : hosts::alltoallv(call, from, to);
}

Routine neighbor_alltoall(Collective& call, const Blocks& from, const Blocks& to) {
  const Neighbors& neighbors = *call.comm.neighbors;
  // What is sent downwards arrives from above. That decides the match if one rank is both neighbours on a short ring.
  const int flip = neighbors.cartesian ? 1 : 0;
  for (int i = 0; i < std::ssize(neighbors.sources); ++i) {
    call.receive(call.comm, neighbors.sources[i ^ flip], to[i ^ flip]);
  }
  for (int i = 0; i < std::ssize(neighbors.destinations); ++i) call.send(call.comm, neighbors.destinations[i], from[i]);
  co_await call.transfers();
}

Routine reduce(Collective& call, const Reduction& reduction, int root) {
  if (root == kProcNull) return {};
  const bool is_root = call.comm.is_inter() ? root == kRoot : root == call.comm.rank;
  return on_whole_vectors(call, reduction, root != kRoot, is_root, [&call, root](const Vectors& vectors) {
    return call.comm.is_inter() ? inter::reduce(call, vectors, root) : hosts::reduce(call, vectors, root);
  });
}

Routine allreduce(Collective& call, const Reduction& reduction) {
  return on_whole_vectors(call, reduction, true, true, [&call](const Vectors& vectors) {
    return call.comm.is_inter() ? inter::allreduce(call, vectors) : hosts::allreduce(call, vectors);
  });
}

Routine reduce_scatter(Collective& call, const Reduction& reduction, std::span<const Count> counts) {
  const std::span<const Count> bounds =
      messages::bounds_of(call, call.comm.size(), [&](int rank) { return counts[rank] * reduction.type->size(); });
  return on_vectors(call, reduction, reduction.count, counts[call.comm.rank], [&call, bounds](const Vectors& vectors) {
    if (call.comm.is_inter()) return inter::reduce_scatter(call, vectors, bounds);
    return hosts::reduce_scatter(call, vectors, bounds);
  });
}

Routine scan(Collective& call, const Reduction& reduction) {
  return scan_with(call, reduction, messages::Prefix::inclusive);
}

Routine exscan(Collective& call, const Reduction& reduction) {
  return scan_with(call, reduction, messages::Prefix::exclusive);
}

}  // namespace tutti::coll
