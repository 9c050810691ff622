// Which cell of a grid each rank gets, so that neighbours share a host.
#include <algorithm>
#include <functional>
#include <numeric>

#include "coll/state.hpp"
#include "comm/topology.hpp"

namespace tutti::comm {
namespace {

struct Cut {
  std::size_t dimension;
  int length;  // of the lower part
};

int volume_of(const std::vector<int>& lengths) {
  return std::reduce(lengths.begin(), lengths.end(), 1, std::multiplies{});
}

// The smallest plane, nearest its middle, at which a host ends; or else the middle of the longest side.
Cut choose_cut(const std::vector<int>& lengths, int first, const std::vector<int>& host_ends) {
  std::vector<std::size_t> sides(lengths.size());
  std::iota(sides.begin(), sides.end(), 0);
  std::ranges::stable_sort(sides, std::greater{}, [&](std::size_t side) { return lengths[side]; });
  for (const std::size_t side : sides) {
    const int plane = volume_of(lengths) / lengths[side];
    for (int length = lengths[side] / 2; length > 0 && length >= lengths[side] / 4; --length) {
      if (std::ranges::binary_search(host_ends, first + length * plane)) return {side, length};
    }
  }
  return {sides[0], lengths[sides[0]] / 2};
}

}  // namespace

// The ranks, host by host, are halved together with the grid until this one's part is a cell.
int rank_in_grid(Comm& parent, const Cartesian& grid) {
  const int cells = grid.size();
  if (parent.rank >= cells) return kUndefined;
  const auto& hosts = coll::State::of(parent).placement.hosts;
  if (!hosts) return parent.rank;

  std::vector<int> host_ends(hosts->size() + 1);
  for (int rank = 0; rank < cells; ++rank) ++host_ends[hosts->part_of(rank) + 1];
  std::partial_sum(host_ends.begin(), host_ends.end(), host_ends.begin());
  const int own = host_ends[hosts->own_part()] + hosts->place_in_own(parent.rank);
  std::vector<int> lengths = grid.dims;
  std::vector<Count> corner(lengths.size());
  for (int first = 0; volume_of(lengths) > 1;) {
    const auto [side, length] = choose_cut(lengths, first, host_ends);
    const int below = volume_of(lengths) / lengths[side] * length;
    const bool is_below = own < first + below;
    lengths[side] = is_below ? length : lengths[side] - length;
    if (is_below) continue;
    corner[side] += length;
    first += below;
  }
  return grid.rank_at(corner);
}

}  // namespace tutti::comm
