#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "object/context.hpp"
#include "object/group.hpp"
#include "object/object.hpp"

namespace tutti {

// Ranks in the order of the neighbourhood collectives; a Cartesian edge gives kProcNull.
struct Neighbors {
  std::vector<int> sources;
  std::vector<int> destinations;
  bool cartesian = false;  // entries 2d and 2d + 1 are the two directions of dimension d
};

// Name, attributes, error handler, hints, topology and session: what messages do not need.
struct CommDetails;

class Comm : public Object<Comm> {
 public:
  Comm();
  explicit Comm(Predefined place);
  ~Comm();

  int size() const { return group->size(); }
  bool is_inter() const { return peers.get() != group.get(); }

  Context context;  // the same on every member, in both groups
  int rank = 0;
  Ref<Group> group;
  Ref<Group> peers;  // whom ranks address: the remote group of an intercommunicator, and otherwise `group`
  Ref<Comm> local;   // an intercommunicator's own group, as a hidden intracommunicator
  std::atomic<bool> revoked{false};
  std::atomic<bool> has_only_host_buffers{false};  // as the program has asserted

  std::shared_ptr<const Neighbors> neighbors;  // null with no topology
  std::unique_ptr<Extension> collectives;
  std::unique_ptr<Extension> send_buffer;
  std::unique_ptr<CommDetails> details;
};

}  // namespace tutti
