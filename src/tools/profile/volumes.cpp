#include "tools/profile/volumes.hpp"

#include <bit>

#include "bootstrap/bootstrap.hpp"
#include "engine/engine.hpp"

namespace tutti::tools {

void Volumes::count_size(Count messages, Count bytes_each) {
  const std::size_t width = std::bit_width(static_cast<std::uint64_t>(bytes_each));
  if (sizes_.size() <= width) sizes_.resize(width + 1);
  sizes_[width] += {messages, messages * bytes_each};
}

void Volumes::count_peer(PeerId peer, SizeClass amount) {
  const int size = bootstrap::job().size;
  if (to_int(peer) < size) cells_[to_int(peer) / ranks_per_cell(size) * ranks_per_cell(size)] += amount;
}

void Volumes::add(PeerId peer, Count bytes) {
  count_peer(peer, {1, bytes});
  count_size(1, bytes);
}

void Volumes::add_for_each(const Ref<Group>& group, Count bytes) {
  constexpr std::size_t kMostGroups = 64;
  if (groups_.size() > kMostGroups) spread_groups();
  groups_.try_emplace(group.get(), group, SizeClass{}).first->second.second += {1, bytes};
  count_size(group->size() - (group->rank_of(engine::self()) == kUndefined ? 0 : 1), bytes);
}

void Volumes::spread_groups() {
  for (const auto& entry : std::exchange(groups_, {})) {
    const auto& [group, amount] = entry.second;
    for (int rank = 0; rank < group->size(); ++rank) {
      if (group->peer(rank) != engine::self()) count_peer(group->peer(rank), amount);
    }
  }
}

std::vector<PeerVolume> Volumes::by_peer() {
  spread_groups();
  std::vector<PeerVolume> volumes;
  volumes.reserve(cells_.size());
  for (const auto& [rank, amount] : cells_) volumes.push_back({rank, amount.messages, amount.bytes});
  return volumes;
}

void Volumes::add_sizes_to(std::vector<SizeClass>& sizes) const { add_sizes(sizes, sizes_); }

}  // namespace tutti::tools
