#include "comm/topology.hpp"

#include <functional>
#include <numeric>

#include "coll/coll.hpp"
#include "coll/state.hpp"
#include "comm/create.hpp"
#include "object/comm_details.hpp"
#include "object/group_algebra.hpp"

namespace tutti::comm {
namespace {

Ref<Comm> leading_ranks(Comm& parent, int count) {
  const Context context = agree_on_context(parent);
  if (parent.rank >= count) return {};
  if (count == parent.size()) return assemble(context, parent.group, {}, &parent);
  std::vector<PeerId> members = members_of(*parent.group);
  members.resize(count);
  return assemble(context, derive_group(*parent.group, std::move(members)), {}, &parent);
}

void attach(Comm& comm, Neighbors neighbors, Topology topology) {
  comm.neighbors = std::make_shared<const Neighbors>(std::move(neighbors));
  comm.details->topology = std::make_shared<const Topology>(std::move(topology));
}

void attach_grid(Comm& comm, Cartesian grid) {
  std::vector<int> ranks;
  for (int dimension = 0; dimension < grid.dimensions(); ++dimension) {
    for (const int distance : {-1, 1}) ranks.push_back(grid.shifted(comm.rank, dimension, distance));
  }
  attach(comm, {ranks, ranks, true}, std::move(grid));
}

// The edges that start or end at this rank, from whoever gave them.
std::vector<Edge> deliver_edges(Comm& comm, const std::vector<Edge>& edges) {
  std::vector<std::vector<Edge>> for_rank(comm.size());
  for (const Edge& edge : edges) {
    for_rank[edge.source].push_back(edge);
    if (edge.destination != edge.source) for_rank[edge.destination].push_back(edge);
  }
  coll::Blocks outgoing;
  std::vector<Count> outgoing_sizes;
  for (const std::vector<Edge>& list : for_rank) {
    const Buffer block = Buffer::of(std::as_bytes(std::span{list}));
    outgoing.add(block);
    outgoing_sizes.push_back(block.size);
  }
  const std::vector<Count> sizes = coll::alltoall_values(comm, outgoing_sizes);
  std::vector<Edge> own(std::accumulate(sizes.begin(), sizes.end(), Count{0}) / sizeof(Edge));
  coll::alltoallv(comm, outgoing, coll::Blocks::packed(own.data(), sizes));
  return own;
}

}  // namespace

int Cartesian::size() const { return std::accumulate(dims.begin(), dims.end(), 1, std::multiplies{}); }

std::vector<int> Cartesian::coordinates_of(int rank) const {
  std::vector<int> coordinates(dims.size());
  for (int dimension = dimensions() - 1; dimension >= 0; --dimension) {
    coordinates[dimension] = rank % dims[dimension];
    rank /= dims[dimension];
  }
  return coordinates;
}

int Cartesian::rank_at(std::span<const Count> coordinates) const {
  int rank = 0;
  for (int dimension = 0; dimension < dimensions(); ++dimension) {
    const int length = dims[dimension];
    const int wrapped = static_cast<int>((coordinates[dimension] % length + length) % length);
    if (wrapped != coordinates[dimension] && !periodic[dimension]) return kProcNull;
    rank = rank * length + wrapped;
  }
  return rank;
}

int Cartesian::shifted(int rank, int dimension, Count distance) const {
  const std::vector<int> origin = coordinates_of(rank);
  std::vector<Count> target(origin.begin(), origin.end());
  target[dimension] += distance;
  return rank_at(target);
}

std::span<const int> Graph::neighbors_of(int node) const {
  const int first = node == 0 ? 0 : index[node - 1];
  return std::span{edges}.subspan(first, index[node] - first);
}

Ref<Comm> create_cartesian(Comm& parent, Cartesian grid, bool reorders) {
  Ref<Comm> comm = leading_ranks(parent, grid.size());
  if (comm && reorders && coll::State::of(parent).placement.hosts) comm = split(*comm, 0, rank_in_grid(parent, grid));
  if (comm) attach_grid(*comm, std::move(grid));
  return comm;
}

Ref<Comm> create_subgrid(Comm& parent, const Cartesian& grid, std::span<const int> kept) {
  const std::vector<int> coordinates = grid.coordinates_of(parent.rank);
  Cartesian subgrid;
  int color = 0;
  for (int dimension = 0; dimension < grid.dimensions(); ++dimension) {
    if (kept[dimension]) {
      subgrid.dims.push_back(grid.dims[dimension]);
      subgrid.periodic.push_back(grid.periodic[dimension]);
    } else {
      color = color * grid.dims[dimension] + coordinates[dimension];
    }
  }
  Ref<Comm> comm = split(parent, color, 0);
  attach_grid(*comm, std::move(subgrid));
  return comm;
}

Ref<Comm> create_graph(Comm& parent, Graph graph) {
  Ref<Comm> comm = leading_ranks(parent, graph.size());
  if (!comm) return {};
  const std::span<const int> adjacent = graph.neighbors_of(comm->rank);
  const std::vector<int> ranks(adjacent.begin(), adjacent.end());
  attach(*comm, {ranks, ranks}, std::move(graph));
  return comm;
}

Ref<Comm> create_distributed_graph(Comm& parent, Neighbors neighbors, DistributedGraph weights) {
  Ref<Comm> comm = private_duplicate(parent);
  attach(*comm, std::move(neighbors), std::move(weights));
  return comm;
}

Ref<Comm> create_distributed_graph(Comm& parent, const std::vector<Edge>& edges, bool weighted) {
  Neighbors neighbors;
  DistributedGraph weights{weighted, {}, {}};
  for (const Edge& edge : deliver_edges(parent, edges)) {
    if (edge.destination == parent.rank) {
      neighbors.sources.push_back(edge.source);
      weights.source_weights.push_back(edge.weight);
    }
    if (edge.source == parent.rank) {
      neighbors.destinations.push_back(edge.destination);
      weights.destination_weights.push_back(edge.weight);
    }
  }
  return create_distributed_graph(parent, std::move(neighbors), std::move(weights));
}

}  // namespace tutti::comm
