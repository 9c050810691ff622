#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "base/types.hpp"
#include "object/object.hpp"

namespace tutti {

// An ordered set of processes, which never changes. It is a stride of peers until it cannot be.
class Group : public Object<Group> {
 public:
  Group(Predefined place) : Object{place} {}
  Group(PeerId first, int stride, int size) : first_{to_int(first)}, stride_{stride}, size_{size} {}
  explicit Group(std::vector<PeerId> members);

  int size() const { return size_; }
  PeerId peer(int rank) const { return members_.empty() ? PeerId{first_ + rank * stride_} : members_[rank]; }
  // kUndefined if the peer is no member.
  int rank_of(PeerId peer) const;
  // The members numbered `lowest` or higher. It takes constant time to find that there are none.
  std::vector<PeerId> members_from(PeerId lowest) const;

  bool is_strided() const { return members_.empty(); }

  std::shared_ptr<const Extension> placement;  // the collectives', under their lock
  HandleIndex session = 0;                     // the one that the group derives from; 0 stands for MPI_Init's

 private:
  int first_ = 0;
  int stride_ = 1;
  int size_ = 0;
  std::vector<PeerId> members_;
  std::vector<int> ranks_by_peer_;  // the ranks, sorted by their peers
};

}  // namespace tutti
