#pragma once

#include <span>

#include "coll/collective.hpp"
#include "coll/placement.hpp"

namespace tutti::coll {

// The ranks that run an algorithm together, numbered from 0. It is a cheap view, passed by value.
class Team {
 public:
  // The caller's own group.
  explicit Team(Collective& collective)
      : call{collective},
        size{call.comm.size()},
        rank{call.comm.rank},
        via_{call.comm.is_inter() ? call.comm.local.get() : &call.comm} {}

  // Lets a routine take a team as its first parameter.
  operator Collective&() const { return call; }

  // Transfers of no bytes are skipped on both sides.
  void send(int to, const Buffer& data) const { call.send(route_to(to), data); }
  void send(int to, const std::byte* data, Count bytes) const { send(to, Buffer::of(data, bytes)); }
  // Leaves out this rank.
  void send_to_each(std::span<const int> ranks, const Buffer& data, std::uint32_t era = 0) const {
    if (!ranks.empty() && data.size > 0) send_to_some(ranks, data, era);
  }
  [[gnu::always_inline]] void receive(int from, const Buffer& data) const {
    call.receive(*via_, comm_rank(from), data);
  }
  [[gnu::always_inline]] void receive(int from, std::byte* data, Count bytes) const {
    receive(from, Buffer::of(data, bytes));
  }
  p2p::Route route_to(int index, std::uint32_t era = 0) const { return call.route_to(*via_, comm_rank(index), era); }
  Collective::Pause transfers() const { return call.transfers(); }

  // Counts round the team; `distance` is at most its size either way.
  int after(int distance) const { return wrap(rank + distance); }
  int wrap(int index) const { return index < 0 ? index + size : index >= size ? index - size : index; }

  int comm_rank(int index) const {
    if (is_whole_) [[likely]]
      return index;
    index = wrap(index + rotation_);
    if (index == stand_in_for_) return stand_in_;
    return members_ ? members_[index] : first_ + index * stride_;
  }

  // The same ranks, numbered so that `root` is 0.
  Team rooted_at(int root) const {
    Team rotated = *this;
    rotated.is_whole_ = is_whole_ && root == 0;
    rotated.rank = after(-root);
    rotated.rotation_ = wrap(rotation_ + root);
    return rotated;
  }

  struct Levels;
  // Of a whole group. In the root's part the root leads.
  Levels split(const Partition& partition, int root) const;
  Levels split(int part_size, int root) const;

  Collective& call;
  int size;
  int rank;

 private:
  void send_to_some(std::span<const int> ranks, const Buffer& data, std::uint32_t era) const;
  Team subset(int count, int own_index, const int* members, int first = 0, int stride = 1) const;
  static Levels join(Team part, int roots_place, Team leaders, int roots_part, int root);

  Comm* via_;
  const int* members_ = nullptr;  // null if they are evenly spaced
  int first_ = 0;
  int stride_ = 1;
  bool is_whole_ = true;  // numbered as the group is
  int rotation_ = 0;
  int stand_in_for_ = -1;
  int stand_in_ = 0;
};

struct Team::Levels {
  Team part;
  int leader;    // in `part`
  Team leaders;  // only for a rank that leads
  int root;      // in `leaders`

  bool leads() const { return part.rank == leader; }
};

}  // namespace tutti::coll
