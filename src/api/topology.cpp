#include "api/topology.hpp"

#include <algorithm>

#include "api/constructors.hpp"
#include "comm/topology.hpp"

namespace tutti::api {
namespace {

using comm::Cartesian;
using comm::DistributedGraph;
using comm::Graph;

template <class Shape>
const Shape& topology_of(const Comm& comm, const char* wanted) {
  if (const Shape* shape = std::get_if<Shape>(comm.details->topology.get())) return *shape;
  fail(ErrorClass::topology, "This call needs a {} topology, and {} has none.", wanted, describe(comm));
}

const Cartesian& grid_of(const Comm& comm) { return topology_of<Cartesian>(comm, "Cartesian"); }
const Graph& graph_of(const Comm& comm) { return topology_of<Graph>(comm, "graph"); }
const DistributedGraph& weights_of(const Comm& comm) {
  return topology_of<DistributedGraph>(comm, "distributed graph");
}

// As many as there is room for.
template <class Values>
void copy_out(const Values& values, std::span<int> room) {
  std::copy_n(values.begin(), std::min(values.size(), room.size()), room.begin());
}

void require_room(const Cartesian& grid, std::span<int> room) {
  if (room.size() >= grid.dims.size()) return;
  fail(ErrorClass::arg, "maxdims is {}, but the topology has {} dimensions.", room.size(), grid.dims.size());
}

Cartesian checked_grid(Comm& comm, std::span<const int> dims, std::span<const int> periods) {
  intracommunicator(comm);
  Count size = 1;
  for (const int length : dims) {
    if (length < 1) fail(ErrorClass::dims, "A dimension has length {}. Each must have 1 or more.", length);
    size *= length;
    if (size > comm.size()) fail(ErrorClass::arg, "The grid has more points than the {} ranks.", comm.size());
  }
  return {{dims.begin(), dims.end()}, {periods.begin(), periods.end()}};
}

Graph checked_graph(Comm& comm, std::span<const int> index, const int* edges) {
  if (std::ssize(index) > intracommunicator(comm).size()) {
    fail(ErrorClass::arg, "The graph has {} nodes, which is more than the {} ranks.", index.size(), comm.size());
  }
  if (index.empty()) return {};
  if (index.front() < 0 || !std::is_sorted(index.begin(), index.end())) {
    fail(ErrorClass::arg, "The index array must count the edges so far, so it can never fall.");
  }
  if (index.back() > 0) required(edges, "edges");
  Graph graph{{index.begin(), index.end()}, {edges, edges + index.back()}};
  for (const int node : graph.edges) {
    if (node >= 0 && node < graph.size()) continue;
    fail(ErrorClass::topology, "An edge leads to node {}, but the graph has {} nodes.", node, graph.size());
  }
  return graph;
}

std::vector<int> checked_ranks(const Comm& comm, std::span<const int> ranks) {
  for (const int rank : ranks) {
    if (rank != kProcNull) member_rank(*comm.group, rank, "neighbour");
  }
  return {ranks.begin(), ranks.end()};
}

// An unweighted edge counts 1.
std::vector<int> checked_weights(const int* weights, std::size_t count) {
  if (weights == kUnweighted || count == 0) return std::vector<int>(count, 1);
  if (!weights || weights == kWeightsEmpty) fail(ErrorClass::arg, "There are {} edges but no weights.", count);
  for (const int weight : std::span{weights, count}) non_negative(weight, "weight", ErrorClass::arg);
  return {weights, weights + count};
}

void copy_weights_out(const std::vector<int>& weights, int* room, std::size_t count) {
  if (room != kUnweighted && room != kWeightsEmpty && room) copy_out(weights, {room, count});
}

}  // namespace

void topo_test(Comm& comm, int& status) {
  constexpr std::array<int, 3> kKinds = {mpi::kCart, mpi::kGraph, mpi::kDistGraph};
  status = comm.details->topology ? kKinds[comm.details->topology->index()] : kUndefined;
}

void dims_create(int nnodes, std::span<int> dims) {
  if (nnodes < 1) fail(ErrorClass::arg, "nnodes is {}. It must be 1 or more.", nnodes);
  int rest = nnodes;
  for (const int length : dims) {
    if (non_negative(length, "dims", ErrorClass::dims) == 0) continue;
    if (rest % length != 0) fail(ErrorClass::dims, "The product of the given dimensions does not divide {}.", nnodes);
    rest /= length;
  }
  const auto free_count = static_cast<int>(std::count(dims.begin(), dims.end(), 0));
  if (free_count == 0 && rest != 1) {
    fail(ErrorClass::dims, "All dimensions are given, and their product is {}, not {}.", nnodes / rest, nnodes);
  }
  const std::vector<int> factors = comm::balanced_factors(rest, free_count);
  auto next = factors.begin();
  for (int& length : dims) {
    if (length == 0) length = *next++;
  }
}

void cart_create(Comm& comm_old, std::span<const int> dims, std::span<const int> periods, bool reorder,
                 Comm*& comm_cart) {
  comm_cart = comm::create_cartesian(comm_old, checked_grid(comm_old, dims, periods), reorder).leak();
}

void cart_map(Comm& comm, std::span<const int> dims, std::span<const int> periods, int& newrank) {
  newrank = comm::rank_in_grid(comm, checked_grid(comm, dims, periods));
}

void cart_sub(Comm& comm, const int* remain_dims, Comm*& newcomm) {
  const Cartesian& grid = grid_of(comm);
  if (!grid.dims.empty()) required(remain_dims, "remain_dims");
  newcomm = comm::create_subgrid(comm, grid, {remain_dims, grid.dims.size()}).leak();
}

void cartdim_get(Comm& comm, int& ndims) { ndims = grid_of(comm).dimensions(); }

void cart_get(Comm& comm, std::span<int> dims, std::span<int> periods, std::span<int> coords) {
  cart_coords(comm, comm.rank, coords);
  copy_out(grid_of(comm).dims, dims);
  copy_out(grid_of(comm).periodic, periods);
}

void cart_coords(Comm& comm, int rank, std::span<int> coords) {
  const Cartesian& grid = grid_of(comm);
  require_room(grid, coords);
  copy_out(grid.coordinates_of(member_rank(*comm.group, rank, "rank")), coords);
}

void cart_rank(Comm& comm, const int* coords, int& rank) {
  const Cartesian& grid = grid_of(comm);
  if (!grid.dims.empty()) required(coords, "coords");
  const int found = grid.rank_at(std::vector<Count>(coords, coords + grid.dimensions()));
  if (found == kProcNull) fail(ErrorClass::arg, "A coordinate lies outside a dimension that is not periodic.");
  rank = found;
}

void cart_shift(Comm& comm, int direction, int disp, int& rank_source, int& rank_dest) {
  const Cartesian& grid = grid_of(comm);
  if (direction < 0 || direction >= grid.dimensions()) {
    fail(ErrorClass::arg, "There is no direction {} in a grid of {} dimensions.", direction, grid.dimensions());
  }
  rank_source = grid.shifted(comm.rank, direction, -Count{disp});
  rank_dest = grid.shifted(comm.rank, direction, disp);
}

void graph_create(Comm& comm_old, std::span<const int> index, const int* edges, bool reorder, Comm*& comm_graph) {
  comm_graph = comm::create_graph(comm_old, checked_graph(comm_old, index, edges), reorder).leak();
}

void graph_map(Comm& comm, std::span<const int> index, const int* edges, int& newrank) {
  newrank = comm::rank_in_graph(comm, checked_graph(comm, index, edges));
}

void graphdims_get(Comm& comm, int& nnodes, int& nedges) {
  nnodes = graph_of(comm).size();
  nedges = static_cast<int>(graph_of(comm).edges.size());
}

void graph_get(Comm& comm, std::span<int> index, std::span<int> edges) {
  copy_out(graph_of(comm).index, index);
  copy_out(graph_of(comm).edges, edges);
}

void graph_neighbors_count(Comm& comm, int rank, int& nneighbors) {
  nneighbors = static_cast<int>(graph_of(comm).neighbors_of(member_rank(*comm.group, rank, "rank")).size());
}

void graph_neighbors(Comm& comm, int rank, std::span<int> neighbors) {
  copy_out(graph_of(comm).neighbors_of(member_rank(*comm.group, rank, "rank")), neighbors);
}

void dist_graph_create_adjacent(Comm& comm_old, std::span<const int> sources, const int* sourceweights,
                                std::span<const int> destinations, const int* destweights, Info* info, bool reorder,
                                Comm*& comm_dist_graph) {
  Neighbors neighbors{checked_ranks(intracommunicator(comm_old), sources), checked_ranks(comm_old, destinations)};
  DistributedGraph weights{sourceweights != kUnweighted && destweights != kUnweighted,
                           checked_weights(sourceweights, sources.size()),
                           checked_weights(destweights, destinations.size())};
  comm_dist_graph =
      hand_over(comm::create_distributed_graph(comm_old, std::move(neighbors), std::move(weights), reorder), info);
}

void dist_graph_create(Comm& comm_old, std::span<const int> sources, std::span<const int> degrees,
                       const int* destinations, const int* weights, Info* info, bool reorder, Comm*& comm_dist_graph) {
  const Group& group = *intracommunicator(comm_old).group;
  Count edge_count = 0;
  for (const int degree : degrees) edge_count += non_negative(degree, "degrees", ErrorClass::arg);
  const std::vector<int> edge_weights = checked_weights(weights, edge_count);

  std::vector<comm::Edge> edges;
  for (std::size_t node = 0; node < sources.size(); ++node) {
    const int source = member_rank(group, sources[node], "source");
    for (int i = 0; i < degrees[node]; ++i) {
      const int destination = member_rank(group, required(destinations, "destinations")[edges.size()], "destination");
      edges.push_back({source, destination, edge_weights[edges.size()]});
    }
  }
  comm_dist_graph = hand_over(comm::create_distributed_graph(comm_old, edges, weights != kUnweighted, reorder), info);
}

void dist_graph_neighbors_count(Comm& comm, int& indegree, int& outdegree, bool& weighted) {
  weighted = weights_of(comm).weighted;
  indegree = static_cast<int>(comm.neighbors->sources.size());
  outdegree = static_cast<int>(comm.neighbors->destinations.size());
}

void dist_graph_neighbors(Comm& comm, std::span<int> sources, int* sourceweights, std::span<int> destinations,
                          int* destweights) {
  const DistributedGraph& weights = weights_of(comm);
  copy_out(comm.neighbors->sources, sources);
  copy_out(comm.neighbors->destinations, destinations);
  if (!weights.weighted) return;
  copy_weights_out(weights.source_weights, sourceweights, sources.size());
  copy_weights_out(weights.destination_weights, destweights, destinations.size());
}

}  // namespace tutti::api
