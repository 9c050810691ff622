// Process topologies.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "object/comm.hpp"

namespace tutti::comm {

// In row-major order. Arguments have been checked.
struct Cartesian {
  std::vector<int> dims;
  std::vector<bool> periodic;

  int dimensions() const { return static_cast<int>(dims.size()); }
  int size() const;
  std::vector<int> coordinates_of(int rank) const;
  // Coordinates wrap round in a periodic dimension, and give kProcNull past the edge of another.
  int rank_at(std::span<const Count> coordinates) const;
  int shifted(int rank, int dimension, Count distance) const;
};

struct Graph {
  std::vector<int> index;  // where each node's edges end
  std::vector<int> edges;

  int size() const { return static_cast<int>(index.size()); }
  std::span<const int> neighbors_of(int node) const;
};

// The edges themselves are the communicator's Neighbors.
struct DistributedGraph {
  bool weighted = false;
  std::vector<int> source_weights;
  std::vector<int> destination_weights;
  static auto fields(auto& self) { return std::tie(self.weighted, self.source_weights, self.destination_weights); }
};

struct Topology : std::variant<Cartesian, Graph, DistributedGraph> {
  using variant::variant;
};

struct Edge {
  int source;
  int destination;
  int weight;
};

// The rank that `reorder` gives this one, or kUndefined.
int rank_in_grid(Comm& parent, const Cartesian& grid);
int rank_in_graph(Comm& parent, const Graph& graph);
// The same for each of the first ranks.
std::vector<int> nodes_by_rank(Comm& parent, int nodes, const std::vector<Edge>& edges);

// These are collective. Ranks beyond the topology's size get null.
Ref<Comm> create_cartesian(Comm& parent, Cartesian grid, bool reorders);
Ref<Comm> create_subgrid(Comm& parent, const Cartesian& grid, std::span<const int> kept);
Ref<Comm> create_graph(Comm& parent, Graph graph, bool reorders);
Ref<Comm> create_distributed_graph(Comm& parent, Neighbors neighbors, DistributedGraph weights, bool reorders);
// Any rank may give any edges.
Ref<Comm> create_distributed_graph(Comm& parent, const std::vector<Edge>& edges, bool weighted, bool reorders);

// `count` factors of `product`, largest first, with the least difference between the largest and the smallest.
std::vector<int> balanced_factors(int product, int count);

}  // namespace tutti::comm
