#pragma once

#include <map>

#include "object/group.hpp"
#include "tools/profile/record.hpp"

namespace tutti::tools {

// Counts data by the rank at its other end, and by size.
class Volumes {
 public:
  void add(PeerId peer, Count bytes);
  // A block for each member but this rank. It takes constant time.
  void add_for_each(const Ref<Group>& group, Count bytes);

  // With one entry for each cell of the heat map.
  std::vector<PeerVolume> by_peer();
  void add_sizes_to(std::vector<SizeClass>& sizes) const;

 private:
  void count_size(Count messages, Count bytes_each);
  void count_peer(PeerId peer, SizeClass amount);
  void spread_groups();

  std::map<int, SizeClass> cells_;
  std::map<const Group*, std::pair<Ref<Group>, SizeClass>> groups_;
  std::vector<SizeClass> sizes_;
};

}  // namespace tutti::tools
