#include "comm/topology.hpp"

#include <functional>
#include <numeric>

#include "base/serial.hpp"
#include "coll/coll.hpp"
#include "coll/post.hpp"
#include "coll/routines.hpp"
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

template <class Deliver>
void post(Comm& comm, Deliver deliver) {
  coll::run(comm, {coll::Kind::composite, coll::Form::internal}, deliver);
}

// The edges that start or end at this rank, in the order of the ranks that gave them.
std::vector<Edge> deliver_edges(Comm& comm, const std::vector<Edge>& edges) {
  coll::Mailbag bag;
  for (const Edge& edge : edges) {
    bag.add({comm.rank, edge.source, bytes_of(edge)});
    if (edge.destination != edge.source) bag.add({comm.rank, edge.destination, bytes_of(edge)});
  }
  post(comm, [&](coll::Collective& call) { return coll::exchange_letters(call, bag); });
  std::vector<coll::Letter> letters = bag.letters();
  std::ranges::stable_sort(letters, {}, &coll::Letter::from);
  std::vector<Edge> own;
  own.reserve(letters.size());
  for (const coll::Letter& letter : letters) own.push_back(Decoder{letter.bytes}.get<Edge>());
  return own;
}

// Rank 0 lays the graph out. Each rank learns which node it gets, and to which rank its own goes.
std::pair<int, int> trade_nodes(Comm& comm, const Neighbors& neighbors, const DistributedGraph& weights) {
  coll::Mailbag bag;
  bag.add({comm.rank, 0, Encoder{}.put(neighbors.destinations).put(weights.destination_weights).bytes()});
  post(comm, [&](coll::Collective& call) { return coll::gather_letters(call, bag, 0); });
  std::vector<Edge> edges;
  for (const coll::Letter& letter : bag.letters()) {
    Decoder given{letter.bytes};
    const auto destinations = given.get<std::vector<int>>();
    const auto their_weights = given.get<std::vector<int>>();
    for (std::size_t i = 0; i < destinations.size(); ++i) {
      if (destinations[i] != kProcNull) edges.push_back({letter.from, destinations[i], their_weights[i]});
    }
  }
  bag = {};
  if (comm.rank == 0) {
    std::ranges::stable_sort(edges, {}, &Edge::source);
    const std::vector<int> nodes = nodes_by_rank(comm, comm.size(), edges);
    std::vector<std::array<int, 2>> trades(comm.size());
    for (int rank = 0; rank < comm.size(); ++rank) {
      trades[rank][0] = nodes[rank];
      trades[nodes[rank]][1] = rank;
    }
    for (int rank = 0; rank < comm.size(); ++rank) bag.add({0, rank, bytes_of(trades[rank])});
  }
  post(comm, [&](coll::Collective& call) { return coll::scatter_letters(call, bag, 0); });
  Decoder trade{bag.letters().at(0).bytes};
  return {trade.get<int>(), trade.get<int>()};
}

// Ranks need not agree on `reorder`, and one rank must have room for the whole graph.
bool is_worth_reordering(Comm& comm, const Neighbors& neighbors, bool reorders) {
  constexpr std::int64_t kMostEdges = 1 << 22;
  const std::int64_t own = reorders ? std::ssize(neighbors.destinations) : kMostEdges + 1;
  return coll::State::of(comm).placement.hosts && coll::allreduce(comm, own, OpId::mpi_sum) <= kMostEdges;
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

int rank_in_graph(Comm& parent, const Graph& graph) {
  if (parent.rank >= graph.size()) return kUndefined;
  std::vector<Edge> edges;
  for (int node = 0; node < graph.size(); ++node) {
    for (const int other : graph.neighbors_of(node)) edges.push_back({node, other, 1});
  }
  return nodes_by_rank(parent, graph.size(), edges)[parent.rank];
}

Ref<Comm> create_graph(Comm& parent, Graph graph, bool reorders) {
  Ref<Comm> comm = leading_ranks(parent, graph.size());
  if (!comm) return {};
  if (reorders && coll::State::of(parent).placement.hosts) comm = split(*comm, 0, rank_in_graph(parent, graph));
  const std::span<const int> adjacent = graph.neighbors_of(comm->rank);
  const std::vector<int> ranks(adjacent.begin(), adjacent.end());
  attach(*comm, {ranks, ranks}, std::move(graph));
  return comm;
}

Ref<Comm> create_distributed_graph(Comm& parent, Neighbors neighbors, DistributedGraph weights, bool reorders) {
  Ref<Comm> comm = private_duplicate(parent);
  if (is_worth_reordering(*comm, neighbors, reorders)) {
    const auto [node, heir] = trade_nodes(*comm, neighbors, weights);
    coll::Mailbag bag;
    bag.add({comm->rank, heir, Encoder{}.put(neighbors.sources).put(neighbors.destinations).put(weights).bytes()});
    post(*comm, [&](coll::Collective& call) { return coll::exchange_letters(call, bag); });
    Decoder inherited{bag.letters().at(0).bytes};
    neighbors = {inherited.get<std::vector<int>>(), inherited.get<std::vector<int>>()};
    weights = inherited.get<DistributedGraph>();
    comm = split(*comm, 0, node);
  }
  attach(*comm, std::move(neighbors), std::move(weights));
  return comm;
}

Ref<Comm> create_distributed_graph(Comm& parent, const std::vector<Edge>& edges, bool weighted, bool reorders) {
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
  return create_distributed_graph(parent, std::move(neighbors), std::move(weights), reorders);
}

}  // namespace tutti::comm
