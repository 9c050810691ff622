#include "comm/bonds.hpp"

#include <map>

#include "base/immortal.hpp"
#include "bootstrap/bootstrap.hpp"
#include "engine/failure.hpp"
#include "engine/lane.hpp"
#include "engine/wait.hpp"

namespace tutti::comm {
namespace {

enum class BondNews { released, finished };

struct Bond {
  bool has_been_told = false;
  bool has_finished = false;
};

// Under the lock of lane 0.
Immortal<std::map<PeerId, Bond>> bonds;

void on_bond_news(engine::Lane& /*lane*/, engine::Arrival& arrival) {
  const auto found = bonds->find(arrival.peer);
  if (found == bonds->end()) return;
  found->second.has_finished = true;
  if (BondNews{arrival.header.detail} == BondNews::released) bonds->erase(found);
}

const engine::HandlerRegistration kBondHandler{engine::Kind::bond, on_bond_news};

void tell_leader(PeerId leader, BondNews news) {
  engine::lane(0).channel(leader).send(engine::header_of(engine::Kind::bond, news));
}

}  // namespace

void bind_to(PeerId leader) {
  const std::lock_guard hold{engine::lane(0)};
  if (to_int(leader) >= bootstrap::job().size) (*bonds)[leader] = {};
}

void release(const std::vector<PeerId>& strangers) {
  const std::lock_guard hold{engine::lane(0)};
  for (const PeerId peer : strangers) {
    if (bonds->erase(peer) > 0) tell_leader(peer, BondNews::released);
  }
}

bool has_bonds() {
  const std::lock_guard hold{engine::lane(0)};
  return !bonds->empty();
}

void take_leave() {
  const std::lock_guard hold{engine::lane(0)};
  for (auto& [leader, bond] : *bonds) {
    if (!std::exchange(bond.has_been_told, true)) tell_leader(leader, BondNews::finished);
  }
}

void await_leave() {
  const auto all_have_left = [] {
    const std::lock_guard hold{engine::lane(0)};
    return std::ranges::all_of(
        *bonds, [](const auto& entry) { return entry.second.has_finished || engine::is_lost(entry.first); });
  };
  engine::wait_until(all_have_left, {});
}

}  // namespace tutti::comm
