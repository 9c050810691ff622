#include <algorithm>
#include <numeric>
#include <queue>

#include "coll/state.hpp"
#include "comm/topology.hpp"

namespace tutti::comm {

// Which node of a graph each rank gets, so that heavy edges stay on one host.
namespace {

using Weight = std::int64_t;

Weight weight_between_hosts(const std::vector<Edge>& edges, const std::vector<int>& host_of_node) {
  Weight sum = 0;
  for (const Edge& edge : edges) sum += host_of_node[edge.source] != host_of_node[edge.destination] ? edge.weight : 0;
  return sum;
}

// Each host starts from the lowest free node, and adds the one most strongly tied to those that it has. Of equals it
// takes the first that it met, which keeps its part round.
std::vector<int> grow_parts(int nodes, const std::vector<Edge>& edges,
                            const std::vector<std::vector<int>>& ranks_by_host) {
  std::vector<std::vector<std::pair<int, int>>> ties(nodes);
  for (const auto& [source, destination, weight] : edges) {
    ties[source].emplace_back(destination, weight);
    ties[destination].emplace_back(source, weight);
  }
  struct Candidate {
    int host = -1;
    Weight pull = 0;
    int met_at = 0;
  };
  std::vector<Candidate> candidates(nodes);
  std::vector<int> host_of_node(nodes, -1);
  for (int host = 0, lowest = 0; host < std::ssize(ranks_by_host); ++host) {
    std::priority_queue<std::tuple<Weight, int, int>> strongest;
    for (int taken = 0, met = 0; taken < std::ssize(ranks_by_host[host]); ++taken) {
      while (!strongest.empty() && host_of_node[std::get<2>(strongest.top())] >= 0) strongest.pop();
      while (host_of_node[lowest] >= 0) ++lowest;
      const int node = strongest.empty() ? lowest : std::get<2>(strongest.top());
      host_of_node[node] = host;
      for (const auto& [other, weight] : ties[node]) {
        Candidate& candidate = candidates[other];
        if (candidate.host != host) candidate = {host, 0, met++};
        strongest.emplace(candidate.pull += weight, -candidate.met_at, other);
      }
    }
  }
  return host_of_node;
}

}  // namespace

std::vector<int> nodes_by_rank(Comm& parent, int nodes, const std::vector<Edge>& edges) {
  std::vector<int> node_of_rank(nodes);
  std::iota(node_of_rank.begin(), node_of_rank.end(), 0);
  const auto& hosts = coll::State::of(parent).placement.hosts;
  if (!hosts) return node_of_rank;

  std::vector<int> as_given(nodes);
  std::vector<std::vector<int>> ranks_by_host(hosts->size());
  for (int rank = nodes - 1; rank >= 0; --rank) ranks_by_host[as_given[rank] = hosts->part_of(rank)].push_back(rank);
  const std::vector<int> grown = grow_parts(nodes, edges, ranks_by_host);
  if (weight_between_hosts(edges, grown) >= weight_between_hosts(edges, as_given)) return node_of_rank;
  for (int node = 0; node < nodes; ++node) {
    node_of_rank[ranks_by_host[grown[node]].back()] = node;
    ranks_by_host[grown[node]].pop_back();
  }
  return node_of_rank;
}

}  // namespace tutti::comm
