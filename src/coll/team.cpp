#include "coll/team.hpp"

#include "p2p/quick.hpp"

namespace tutti::coll {

[[gnu::flatten, gnu::noinline]] void Team::send_to_some(std::span<const int> ranks, const Buffer& data,
                                                        std::uint32_t era) const {
  const int* next = ranks.data();
  const int* const end = next + ranks.size();
  const bool fits_slot = data.size <= engine::Channel::kSlotSize && data.is_plain() && !call.is_spoilt();
  if (engine::Lane* lane = fits_slot ? p2p::quick::enter_lane(*via_) : nullptr) {
    const Team team = *this;  // whose members the stores to the slots cannot change
    const engine::Header header = p2p::quick::header_for(call.route_to(*via_, 0, era), 0);
    const Buffer body = Buffer::of(data.data, data.size);
    while (next != end &&
           (*next == team.rank || p2p::quick::send_within(*lane, *team.via_, team.comm_rank(*next), header, body)))
      ++next;
    lane->leave_as_owner();
  }
  for (; next != end; ++next) {
    if (*next != rank) call.send(route_to(*next, era), data);
  }
}

Team Team::subset(int count, int own_index, const int* members, int first, int stride) const {
  Team team = *this;
  team.size = count;
  team.rank = own_index;
  team.is_whole_ = false;
  team.members_ = members;
  team.first_ = first;
  team.stride_ = stride;
  return team;
}

Team::Levels Team::join(Team part, int roots_place, Team leaders, int roots_part, int root) {
  leaders.stand_in_for_ = roots_part;
  leaders.stand_in_ = root;
  return {.part = part, .leader = leaders.rank == roots_part ? roots_place : 0, .leaders = leaders, .root = roots_part};
}

Team::Levels Team::split(const Partition& partition, int root) const {
  const int own = partition.own_part();
  return join(subset(partition.size_of(own), partition.place_in_own(rank), partition.own_members().data()),
              partition.place_in_own(root), subset(partition.size(), own, partition.leaders().data()),
              partition.part_of(root), root);
}

Team::Levels Team::split(int part_size, int root) const {
  return join(subset(part_size, rank % part_size, nullptr, rank / part_size * part_size), root % part_size,
              subset(size / part_size, rank / part_size, nullptr, 0, part_size), root / part_size, root);
}

}  // namespace tutti::coll
