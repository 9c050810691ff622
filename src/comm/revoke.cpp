// Whoever revokes tells every member. If it dies, each member that it did reach tells every member in its place.
#include "comm/revoke.hpp"

#include <map>

#include "base/immortal.hpp"
#include "comm/registry.hpp"
#include "engine/failure.hpp"
#include "engine/lane.hpp"
#include "engine/peers.hpp"
#include "engine/wait.hpp"
#include "p2p/p2p.hpp"

namespace tutti::comm {
namespace {

struct Revocation {
  PeerId informant;
  std::vector<PeerId> members;  // to tell if the informant dies; empty until known, and once they have been told
};

// By lane, under its lock, and then by context.
Immortal<std::array<std::map<std::uint64_t, Revocation>, kLanes>> revocations;
std::atomic<bool> has_revocations{false};

std::vector<PeerId> all_members(const Comm& comm) {
  std::vector<PeerId> members = members_of(*comm.group);
  if (comm.is_inter()) std::ranges::copy(members_of(*comm.peers), std::back_inserter(members));
  return members;
}

void tell_members(engine::Lane& lane, std::uint64_t context, const std::vector<PeerId>& members) {
  engine::Header header = engine::header_of(engine::Kind::revoke, 0);
  header.first = context;
  for (const PeerId peer : members) {
    if (peer != engine::self() && !engine::is_lost(peer)) lane.channel(peer).send(header);
  }
}

void stand_in_for_lost_informants(engine::Lane& lane, PeerId /*lost*/ = {}) {
  for (auto& [context, revocation] : (*revocations)[lane.number]) {
    if (engine::is_lost(revocation.informant)) tell_members(lane, context, std::exchange(revocation.members, {}));
  }
}

const engine::LossRegistration kStandIn{stand_in_for_lost_informants};

void stop_operations(Comm& comm) {
  engine::set_reasons_everywhere(engine::kFailure, true);
  for (Comm* part : {&comm, comm.local.get()}) {
    if (part && !part->revoked.exchange(true)) p2p::fail_transfers(*part, ErrorClass::revoked);
  }
  engine::wake_waiters();
}

// A handler can neither hold a communicator nor fail its transfers.
class RevokeTask final : public engine::Task {
 public:
  explicit RevokeTask(Context context) : context_{context} {}

  Step advance() override {
    if (const Ref<Comm> comm = find_comm(context_)) apply_early_revoke(*comm);
    delete this;
    return Step::finished;
  }

 private:
  Context context_;
};

void on_revoke(engine::Lane& lane, engine::Arrival& arrival) {
  const std::uint64_t context = arrival.header.first;
  has_revocations = true;
  if ((*revocations)[lane.number].try_emplace(context, Revocation{arrival.peer}).second) {
    lane.tasks.add(*new RevokeTask{Context::from_bits(context)});
  }
}

const engine::HandlerRegistration kRevokeHandler{engine::Kind::revoke, on_revoke};

}  // namespace

void apply_early_revoke(Comm& comm) {
  if (!has_revocations) [[likely]]
    return;
  engine::Lane& lane = engine::lane_of(comm.context);
  {
    const std::lock_guard hold{lane};
    const auto found = (*revocations)[lane.number].find(comm.context.bits());
    if (found == (*revocations)[lane.number].end()) return;
    found->second.members = all_members(comm);
    stand_in_for_lost_informants(lane);
  }
  stop_operations(comm);
}

void revoke(Comm& comm) {
  stop_operations(comm);
  engine::Lane& lane = engine::lane_of(comm.context);
  {
    const std::lock_guard hold{lane};
    tell_members(lane, comm.context.bits(), all_members(comm));
  }
  engine::flush_held_frames();
}

}  // namespace tutti::comm
