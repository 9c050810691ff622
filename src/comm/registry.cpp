#include "comm/registry.hpp"

#include <list>
#include <mutex>
#include <unordered_map>

#include "base/immortal.hpp"
#include "bootstrap/bootstrap.hpp"
#include "comm/recovery.hpp"
#include "engine/lane.hpp"
#include "object/comm_details.hpp"
#include "p2p/p2p.hpp"

namespace tutti::comm {
namespace {

struct Registry {
  std::mutex mutex;
  std::list<std::pair<Context, Comm*>> comms;  // searched only after a revoke, so joining is what must be cheap
  std::unordered_map<PeerId, int> uses_of_stranger;
};

Registry& registry() {
  static Immortal<Registry> instance;
  return *instance;
}

class Registration final : public Extension {
 public:
  explicit Registration(Comm& comm) : context_{comm.context}, strangers_{strangers_in(comm)} {
    engine::lane_of(context_);
    const std::lock_guard lock{registry().mutex};
    entry_ = registry().comms.emplace(registry().comms.begin(), context_, &comm);
    for (const PeerId peer : strangers_) ++registry().uses_of_stranger[peer];
  }

  ~Registration() override {
    p2p::discard_messages(context_);
    const std::lock_guard lock{registry().mutex};
    registry().comms.erase(entry_);
    for (const PeerId peer : strangers_) {
      if (--registry().uses_of_stranger[peer] == 0) registry().uses_of_stranger.erase(peer);
    }
  }

 private:
  Context context_;
  std::vector<PeerId> strangers_;
  decltype(Registry::comms)::iterator entry_;
};

}  // namespace

void register_comm(Comm& comm) {
  comm.details->registration = std::make_unique<Registration>(comm);
  apply_early_revoke(comm);
}

Ref<Comm> find_comm(Context context) {
  const std::lock_guard lock{registry().mutex};
  for (const auto& [its_context, comm] : registry().comms) {
    if (its_context == context && comm->try_retain()) return Ref<Comm>::adopt(comm);
  }
  return {};
}

std::vector<PeerId> strangers_in(const Comm& comm) {
  const PeerId first_stranger{bootstrap::job().size};
  std::vector<PeerId> strangers = comm.group->members_from(first_stranger);
  if (comm.is_inter()) {
    for (const PeerId peer : comm.peers->members_from(first_stranger)) strangers.push_back(peer);
  }
  return strangers;
}

std::vector<PeerId> only_in_one(std::vector<PeerId> strangers) {
  const std::lock_guard lock{registry().mutex};
  std::erase_if(strangers, [](PeerId peer) { return registry().uses_of_stranger.at(peer) > 1; });
  return strangers;
}

void disconnect_unused(const std::vector<PeerId>& strangers) {
  for (const PeerId peer : strangers) {
    std::unique_lock lock{registry().mutex};
    if (registry().uses_of_stranger.contains(peer)) continue;
    lock.unlock();
    engine::for_each_lane([peer](engine::Lane& lane) { lane.disconnect(peer); });
  }
}

}  // namespace tutti::comm
