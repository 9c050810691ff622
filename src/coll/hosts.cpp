#include "coll/hosts.hpp"

#include <algorithm>

#include "coll/algorithms.hpp"
#include "coll/handover.hpp"
#include "coll/posted_blocks.hpp"
#include "coll/shared.hpp"
#include "coll/subtree_sums.hpp"

namespace tutti::coll::hosts {
namespace {

using Levels = Team::Levels;

// A reduce-scatter this short costs only its steps, of which an allreduce needs fewer.
constexpr Count kShortScatteredVector = 1 << 10;

// Up to here in all, leaders pass on the blocks of an allgather. Each rank reads longer ones from their owners.
constexpr Count kShortAllgather = 4 << 10;

// For the whole group, or a part of it that lies on one host. Null unless that is all of the group's ranks there.
const Neighbourhood* neighbourhood_of(const Team& team) {
  const Neighbourhood* const near = team.call.neighbourhood();
  return near && std::ssize(near->places) == team.size ? near : nullptr;
}

// The same, and null if the ranks are few enough to send their blocks straight to each other.
const Neighbourhood* many_neighbours(const Team& team) {
  const Neighbourhood* const near = neighbourhood_of(team);
  return near && !near->are_few(team.size) ? near : nullptr;
}

Routine barrier_within(const Team& team) {
  const Neighbourhood* const near = neighbourhood_of(team);
  return near ? shared::barrier(team, *near) : messages::barrier(team);
}

Routine bcast_within(const Team& team, Buffer data, int root) {
  const Neighbourhood* const near = neighbourhood_of(team);
  return near ? shared::bcast(team, *near, data, root) : messages::bcast(team, data, root);
}

// The ranks' kinds of memory may differ. If any has its vector on a device, all use messages, which stay on devices.
template <class InSharedMemory, class ByMessages>
Routine once_agreed(Team team, const Neighbourhood& near, MemoryKind kind, InSharedMemory in_shared_memory,
                    ByMessages by_messages) {
  std::int8_t has_device = kind >= MemoryKind::device;
  const Reduction any{&has_device, &has_device, 1, &predefined_type(TypeId::mpi_int8_t), &predefined_op(OpId::mpi_max)};
  const Buffer flag = Buffer::of(&has_device, 1);
  const Vectors flags{any, flag, flag};
  co_await shared::reduce(team, near, flags, kEveryRank);
  const Routine chosen = has_device || kind >= MemoryKind::device ? by_messages() : in_shared_memory();
  co_await chosen;
}

Routine reduce_within(const Team& team, const Vectors& vectors, int root) {
  const Neighbourhood* const near = neighbourhood_of(team);
  if (!near) return messages::reduce(team, vectors, root);
  if (vectors.size < Vectors::kShortestOnDevice) [[likely]]
    return shared::reduce(team, *near, vectors, root);
  return once_agreed(
      team, *near, vectors.kind(), [=] { return shared::reduce(team, *near, vectors, root); },
      [=] { return messages::reduce(team, vectors, root); });
}

const Neighbourhood* neighbourhood_for_blocks(const Team& team, Count each) {
  return team.size > Rung::kWidth && each <= messages::kShortBlock ? neighbourhood_of(team) : nullptr;
}

Routine gather_within(const Team& team, Buffer mine, const Blocks& all, int root) {
  const Neighbourhood* const near = neighbourhood_for_blocks(team, team.rank == root ? all[root].size : mine.size);
  return near ? shared::gather(team, *near, mine, all, root) : messages::gather(team, mine, all, root);
}

Routine scatter_within(const Team& team, const Blocks& all, Buffer mine, int root) {
  const Neighbourhood* const near = neighbourhood_for_blocks(team, team.rank == root ? all[root].size : mine.size);
  return near ? shared::scatter(team, *near, all, mine, root) : messages::scatter(team, all, mine, root);
}

Routine allgather_by_notices(Team team, const Neighbourhood& near, Buffer mine, const Blocks& all) {
  const Blocks from = Blocks::repeated(mine);
  co_await shared::exchange(team, near, shared::Sends::one_block, from, all);
}

Routine barrier_in_levels(Collective& call, Levels levels) {
  co_await barrier_within(levels.part);
  if (levels.leads()) co_await messages::barrier(levels.leaders);
  const Buffer release = call.scratch_buffer(1);
  *release.data = {};
  co_await bcast_within(levels.part, release, levels.leader);
}

Routine bcast_in_levels(Collective&, Levels levels, Buffer data) {
  if (levels.leads()) co_await messages::bcast(levels.leaders, data, levels.root);
  co_await bcast_within(levels.part, data, levels.leader);
}

// What a host's leader carries in a gather or scatter: the blocks of the hosts in its subtree, its own host's first.
struct Cargo {
  Cargo(const Levels& levels, const Partition& hosts, Count each) : leaders{levels.leaders.rooted_at(levels.root)} {
    bounds = messages::bounds_of(leaders, levels.leads() ? messages::subtree_size(leaders) : 0,
                                 [&](int distance) { return hosts.size_of(levels.leaders.after(distance)) * each; });
    blocks = {leaders.call.scratch(bounds.back()), each};
  }

  Team leaders;
  std::span<const Count> bounds;
  Blocks blocks;
};

// All ranks, host by host.
std::span<const int> by_host(Collective& call, const Partition& hosts) {
  const std::span<int> ranks = call.scratch_array<int>(call.comm.size());
  hosts.list(ranks);
  return ranks;
}

// Calls `visit` with each block that the root carries, and its rank.
template <class Visit>
void for_each_in_cargo(Collective& call, const Cargo& cargo, const Partition& hosts, Visit visit) {
  const std::span<const int> ranks = by_host(call, hosts);
  for (int place = 0; place < call.comm.size(); ++place)
    visit(cargo.blocks[place], ranks[(hosts.start(hosts.own_part()) + place) % ranks.size()]);
}

Routine gather_in_levels(Collective& call, Buffer mine, const Blocks& all, int root, Count each) {
  const Partition& hosts = *call.state.placement.hosts;
  const Levels levels = Team{call}.split(hosts, root);
  const Cargo cargo{levels, hosts, each};
  co_await gather_within(levels.part, mine, cargo.blocks, levels.leader);
  if (levels.leads()) co_await messages::gather_up(cargo.leaders, cargo.blocks[0].data, cargo.bounds);
  if (call.comm.rank == root)
    for_each_in_cargo(call, cargo, hosts, [&](const Buffer& block, int rank) { copy(block, all[rank]); });
}

Routine scatter_in_levels(Collective& call, const Blocks& all, Buffer mine, int root, Count each) {
  const Partition& hosts = *call.state.placement.hosts;
  const Levels levels = Team{call}.split(hosts, root);
  const Cargo cargo{levels, hosts, each};
  if (call.comm.rank == root) {
    for_each_in_cargo(call, cargo, hosts, [&](const Buffer& block, int rank) { copy(all[rank], block); });
    // In place, the root's own block is the send buffer, which must not be written.
    if (mine.data == all[root].data) mine = cargo.blocks[levels.leader];
  }
  if (levels.leads()) co_await messages::scatter_down(cargo.leaders, cargo.blocks[0].data, cargo.bounds);
  co_await scatter_within(levels.part, cargo.blocks, mine, levels.leader);
}

// Leaders collect all that their hosts send, swap it in one message for each pair, and hand it out.
Routine alltoall_in_levels(Collective& call, const Blocks& from, const Blocks& to) {
  const Partition& hosts = *call.state.placement.hosts;
  const Levels levels = Team{call}.split(hosts, 0);
  const int ranks = call.comm.size();
  const Count each = from.size_of(0);
  const int rows = levels.leads() ? levels.part.size : 0;

  // A row has one rank's blocks, host by host.
  const std::span<const int> order = by_host(call, hosts);
  const Buffer row = call.scratch_buffer(ranks * each);
  for (int place = 0; place < ranks; ++place) copy(from[order[place]], row.part(place * each, each));
  const Blocks table{call.scratch(rows * row.size), row.size};
  co_await gather_within(levels.part, row, table, levels.leader);

  if (levels.leads()) {
    const Buffer outgoing = call.scratch_buffer(rows * row.size);
    const Buffer incoming = call.scratch_buffer(rows * row.size);
    const auto load_for = [&](const Buffer& all, int host) {
      return all.part(hosts.start(host) * each * rows, hosts.size_of(host) * each * rows);
    };
    // A load is in the order of its receivers, and then of its senders.
    const auto block_in = [&](const Buffer& all, int place, int own) {
      return all.part((Count{place} * rows + own) * each, each);
    };
    for (int own = 0; own < rows; ++own) {
      for (int place = 0; place < ranks; ++place)
        copy(table[own].part(place * each, each), block_in(outgoing, place, own));
    }
    copy(load_for(outgoing, levels.leaders.rank), load_for(incoming, levels.leaders.rank));
    for (int step = 1; step < hosts.size(); ++step) {
      levels.leaders.receive(levels.leaders.after(-step), load_for(incoming, levels.leaders.after(-step)));
      levels.leaders.send(levels.leaders.after(step), load_for(outgoing, levels.leaders.after(step)));
      if (step % messages::kPartnersAtOnce == 0) co_await call.transfers();
    }
    co_await call.transfers();
    for (int host = 0; host < hosts.size(); ++host) {
      const Count senders = hosts.size_of(host);
      const Buffer load = load_for(incoming, host);
      for (int own = 0; own < rows; ++own)
        copy(load.part(own * senders * each, senders * each), table[own].part(hosts.start(host) * each));
    }
  }

  co_await scatter_within(levels.part, table, row, levels.leader);
  for (int place = 0; place < ranks; ++place) call.copy(row.part(place * each, each), to[order[place]]);
}

// The blocks of these ranks, if they lie one after another in this order, as most do; otherwise spare memory.
template <class RankAt>
std::byte* stream_for(Collective& call, const Blocks& all, std::span<const Count> bounds, RankAt rank_at) {
  std::byte* const first = all[rank_at(0)].data;
  for (int place = 0; place < call.comm.size(); ++place) {
    const Buffer block = all[rank_at(place)];
    if (!block.is_plain() || block.data != Blocks::displaced(first, bounds[place])) {
      return call.scratch(bounds.back());
    }
  }
  return first;
}

// `bounds` cuts the stream into blocks, host by host.
Routine fill_stream_in_levels(Collective& call, const Partition& hosts, std::byte* stream,
                              std::span<const Count> bounds) {
  const Levels levels = Team{call}.split(hosts, 0);
  const int first = hosts.start(levels.leaders.rank);
  Blocks on_host;
  for (int place = first; place < first + levels.part.size; ++place) {
    on_host.add(messages::slice(stream, bounds, place, place + 1));
  }
  const Buffer mine = on_host[levels.part.rank];
  co_await messages::gather_directly(levels.part, mine, on_host, levels.leader);
  if (levels.leads()) {
    const std::span<const Count> host_bounds = messages::bounds_of(
        call, levels.leaders.size, [&](int host) { return bounds[hosts.start(host + 1)] - bounds[hosts.start(host)]; });
    co_await messages::disseminate(levels.leaders, stream, host_bounds);
  }
  const Buffer whole = Buffer::of(stream, bounds.back());
  co_await bcast_within(levels.part, whole, levels.leader);
}

Routine allgather_in_stream(Collective& call, Buffer mine, const Blocks& all) {
  const Team team{call};
  const auto& hosts = call.state.placement.hosts;
  const std::span<const int> order = hosts ? by_host(call, *hosts) : std::span<const int>{};
  const auto rank_at = [&](int place) { return hosts ? order[place] : place; };
  const int own_place = hosts ? hosts->start(hosts->own_part()) + hosts->place_in_own(team.rank) : team.rank;
  const std::span<const Count> bounds =
      messages::bounds_of(call, team.size, [&](int place) { return all[rank_at(place)].size; });
  std::byte* const stream = stream_for(call, all, bounds, rank_at);

  call.copy(mine, messages::slice(stream, bounds, own_place, own_place + 1));
  const Routine fill =
      hosts ? fill_stream_in_levels(call, *hosts, stream, bounds) : messages::disseminate(team, stream, bounds);
  co_await fill;
  for (int place = 0; place < team.size; ++place) {
    call.copy(messages::slice(stream, bounds, place, place + 1), all[rank_at(place)]);
  }
}

// `root` may be kEveryRank, in this and the next two.
Routine reduce_in_levels(Collective& call, Levels levels, Vectors vectors, int root) {
  if (levels.leads() && !vectors.out)
    vectors = vectors.between(vectors.input(), call.scratch_buffer(vectors.size, vectors.kind()));
  co_await reduce_within(levels.part, vectors, levels.leader);
  vectors = vectors.between(vectors.output(), vectors.output());
  if (levels.leads()) co_await messages::reduce(levels.leaders, vectors, root == kEveryRank ? root : levels.root);
  const Buffer result = vectors.output();
  if (root == kEveryRank) co_await bcast_within(levels.part, result, levels.leader);
}

Routine reduce_subtree_sums(Collective& call, const Partition& hosts, Vectors vectors, int root) {
  const Levels levels = Team{call}.split(hosts, std::max(root, 0));
  const Buffer mine = Buffer::of(vectors.in, vectors.size);
  const Buffer result = Buffer::of(vectors.out, vectors.size);
  const Blocks operands{call.scratch(levels.leads() ? levels.part.size * vectors.size : 0), vectors.size};
  co_await gather_within(levels.part, mine, operands, levels.leader);
  if (levels.leads()) {
    const SubtreeSums sums{call, vectors};
    std::byte* const record = sums.record_of(levels.part.comm_rank(0), levels.part.size, operands[0].data);
    const Vectors records = vectors.of_record(sums, record);
    co_await messages::reduce(levels.leaders, records, root == kEveryRank ? root : levels.root);
    if (vectors.out) copy(Buffer::of(SubtreeSums::total(record), vectors.size), Buffer::of(vectors.out, vectors.size));
  }
  if (root == kEveryRank) co_await bcast_within(levels.part, result, levels.leader);
}

bool suits_subtree_sums(const Collective& call, const Vectors& vectors) {
  const auto& hosts = call.state.placement.hosts;
  return hosts && hosts->are_runs() && SubtreeSums::record_size(call.comm.size(), vectors.size) < messages::kLongVector;
}

// Only an exact operation may be regrouped by host. Any other keeps to the tree, whose subtrees seldom end with a host.
Routine reduce_across(Collective& call, const Vectors& vectors, int root) {
  const Team team{call};
  const Partition& hosts = *call.state.placement.hosts;
  const int subtree = call.state.placement.subtree_size;
  if (vectors.is_exact() || subtree * hosts.size() == team.size)
    return reduce_in_levels(call, team.split(hosts, std::max(root, 0)), vectors, root);
  if (suits_subtree_sums(call, vectors)) return reduce_subtree_sums(call, hosts, vectors, root);
  if (subtree == 1) return messages::reduce(team, vectors, root);
  return reduce_in_levels(call, team.split(subtree, std::max(root, 0)), vectors, root);
}

// The record of the hosts before one holds just the subtrees from which its ranks' prefixes are made.
Routine scan_subtree_sums(Collective& call, Vectors vectors, messages::Prefix prefix) {
  const Levels levels = Team{call}.split(*call.state.placement.hosts, 0);
  const Blocks operands{call.scratch(levels.leads() ? levels.part.size * vectors.size : 0), vectors.size};
  const Buffer mine = Buffer::of(vectors.in, vectors.size);
  const Buffer before = call.scratch_buffer(vectors.size);
  co_await gather_within(levels.part, mine, operands, levels.leader);
  if (levels.leads()) {
    const SubtreeSums sums{call, vectors};
    std::byte* const record = sums.record_of(call.comm.rank, levels.part.size, operands[0].data);
    const Vectors records = vectors.of_record(sums, record);
    co_await messages::scan(levels.leaders, records, messages::Prefix::exclusive);
    if (!call.is_spoilt()) sums.make_prefixes(record, call.comm.rank, levels.part.size, operands[0].data);
  }
  co_await scatter_within(levels.part, operands, before, levels.leader);
  if (call.comm.rank > 0 && prefix == messages::Prefix::inclusive) {
    vectors.combine(before.data, vectors.in, vectors.out, vectors.size);
  } else if (vectors.out) {
    copy(call.comm.rank > 0 ? before : mine, vectors.output());
  }
}

Routine keep_part_of_allreduce(Collective& call, Vectors vectors, std::span<const Count> bounds) {
  const Vectors whole = vectors.between(vectors.input(), call.scratch_buffer(vectors.size, vectors.kind()));
  co_await allreduce(call, whole);
  const Buffer part = messages::slice(whole.output(), bounds, call.comm.rank, call.comm.rank + 1);
  copy(part, vectors.output().part(0, part.size));
}

}  // namespace

Routine barrier(Collective& call) {
  const auto& hosts = call.state.placement.hosts;
  return hosts ? barrier_in_levels(call, Team{call}.split(*hosts, 0)) : barrier_within(Team{call});
}

Routine bcast(Collective& call, Buffer data, int root) {
  const auto& hosts = call.state.placement.hosts;
  return hosts ? bcast_in_levels(call, Team{call}.split(*hosts, root), data) : bcast_within(Team{call}, data, root);
}

Routine allgather(Collective& call, Buffer mine, const Blocks& all) {
  const Team team{call};
  const Neighbourhood* const near = neighbourhood_of(team);
  if (!near) return allgather_in_stream(call, mine, all);
  const Count total = all.total_size(team.size);
  const bool are_few = near->are_few(team.size);
  if (total == 0) return {};
  if (all.is_uniform() &&
      (near->by_machine.is_flat() ? are_few || all.size_of(0) <= Handover::kLongestMessage : total <= kShortAllgather))
    return shared::allgather_by_leaders(team, *near, mine, all);
  if (!are_few && total <= team.size * (host::Notices::kSize - Count{kCacheLine}))
    return allgather_by_notices(team, *near, mine, all);
  return allgather_in_stream(call, mine, all);
}

Routine gather(Collective& call, Buffer mine, const Blocks& all, int root) {
  const Count each = call.comm.rank == root ? all[root].size : mine.size;
  if (call.state.placement.hosts && each <= messages::kShortBlock) return gather_in_levels(call, mine, all, root, each);
  return gather_within(Team{call}, mine, all, root);
}

Routine scatter(Collective& call, const Blocks& all, Buffer mine, int root) {
  const Count each = call.comm.rank == root ? all[root].size : mine.size;
  if (call.state.placement.hosts && each <= messages::kShortBlock) {
    return scatter_in_levels(call, all, mine, root, each);
  }
  return scatter_within(Team{call}, all, mine, root);
}

Routine alltoall(Collective& call, const Blocks& from, const Blocks& to) {
  constexpr Count kMostAtLeader = 8 << 20;  // of a host of average size
  const Team team{call};
  if (const auto& hosts = call.state.placement.hosts;
      hosts && from.size_of(0) > 0 && from.size_of(0) <= messages::kTinyBlock &&
      from.total_size(team.size) * (team.size / hosts->size()) <= kMostAtLeader)
    return alltoall_in_levels(call, from, to);
  const Neighbourhood* const near = many_neighbours(team);
  if (!near || from.total_size(team.size) > host::Notices::kSize) return messages::alltoall(team, from, to);
  return from[0].size == 0 ? Routine{} : shared::exchange(team, *near, shared::Sends::a_block_for_each, from, to);
}

Routine alltoallv(Collective& call, const Blocks& from, const Blocks& to) {
  const Team team{call};
  if (const Count limit = longest_posted_block(call); limit > 0) return alltoallv_by_post(call, from, to, limit);
  if (&from == &to) return messages::exchange_in_place(team, to);
  const Neighbourhood* const near = many_neighbours(team);
  return near ? shared::exchange(team, *near, shared::Sends::a_block_for_each, from, to)
              : messages::exchange_pairwise(call, from, to);
}

Routine scan(Collective& call, const Vectors& vectors, messages::Prefix prefix) {
  const Team team{call};
  if (team.size <= messages::kLongestChain) return messages::scan_in_chain(team, vectors, prefix);
  if (suits_subtree_sums(call, vectors)) return scan_subtree_sums(call, vectors, prefix);
  const Neighbourhood* const near = vectors.size <= Handover::kLongestMessage ? neighbourhood_of(team) : nullptr;
  return near ? shared::scan(team, *near, vectors, prefix) : messages::scan(team, vectors, prefix);
}

Routine reduce(Collective& call, const Vectors& vectors, int root) {
  return call.state.placement.hosts ? reduce_across(call, vectors, root) : reduce_within(Team{call}, vectors, root);
}

Routine allreduce(Collective& call, const Vectors& vectors) { return reduce(call, vectors, kEveryRank); }

Routine reduce_scatter(Collective& call, const Vectors& vectors, std::span<const Count> bounds) {
  const Neighbourhood* const near = neighbourhood_of(Team{call});
  if (near && call.comm.size() <= Rung::kMostMembers) {
    const auto in_shared_memory = [=, &call] { return shared::reduce_scatter(Team{call}, *near, vectors, bounds); };
    if (vectors.size < Vectors::kShortestOnDevice) return in_shared_memory();
    return once_agreed(Team{call}, *near, vectors.kind(), in_shared_memory,
                       [=, &call] { return messages::reduce_scatter(Team{call}, vectors, bounds); });
  }
  const Count short_blocks = std::min(call.comm.size() * messages::kTinyBlock, messages::kLongestSlice);
  if (call.state.placement.hosts ? vectors.size <= short_blocks : near && vectors.size <= kShortScatteredVector) {
    return keep_part_of_allreduce(call, vectors, bounds);
  }
  return messages::reduce_scatter(Team{call}, vectors, bounds);
}

}  // namespace tutti::coll::hosts
