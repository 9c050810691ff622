#include "p2p/device_sharing.hpp"

#include <map>
#include <mutex>
#include <set>

#include "base/immortal.hpp"
#include "device/sweeper.hpp"
#include "engine/lane.hpp"

namespace tutti::p2p {
namespace {

using device::Gpu;

struct Lent {
  Gpu* gpu;
  const std::byte* base;
  std::optional<device::IpcHandle> handle;
  std::set<std::pair<PeerId, int>> told;  // on each lane, as lanes keep no order among themselves
};

struct Borrowed {
  struct View {
    std::byte* base;  // null if refused
    std::uint64_t incarnation;
  };
  device::IpcHandle handle;
  device::Vendor vendor;
  std::map<Gpu*, View> views;
};

struct Sharing {
  std::mutex mutex;
  std::map<std::uint64_t, Lent> lent;

  std::map<std::pair<PeerId, std::uint64_t>, Borrowed> borrowed;
};

Sharing& sharing() {
  static Immortal<Sharing> all;
  return *all;
}

// The ids of two vendors may be equal.
std::uint64_t id_of(const Gpu& gpu, const device::Allocation& allocation) {
  return 2 * allocation.id + static_cast<std::uint64_t>(gpu.driver.vendor);
}

std::set<PeerId> forget_freed(engine::Lane& lane) {
  std::set<PeerId> peers;
  std::erase_if(sharing().lent, [&](const auto& lent) {
    const auto& [id, entry] = lent;
    const auto now_there = entry.gpu->allocation_of(entry.base);
    if (now_there && id_of(*entry.gpu, *now_there) == id) return false;
    for (const auto& told : entry.told) {
      lane.channel(told.first).send(engine::header_of(engine::Kind::device, DeviceStep::forget, 0, id));
      peers.insert(told.first);
    }
    return true;
  });
  return peers;
}

void sweep() {
  engine::BiasedLock::never_own();
  engine::Lane& lane = engine::lane(0);
  const std::scoped_lock hold{lane, sharing().mutex};
  for (const PeerId peer : forget_freed(lane)) {
    if (transport::Link* link = lane.channel(peer).link()) link->nudge();
  }
}

}  // namespace

std::optional<transport::RemoteAddress> share(Gpu& gpu, const std::byte* address, engine::Lane& lane,
                                              engine::Channel& to) {
  const std::optional<device::Allocation> allocation = gpu.allocation_of(address);
  if (!allocation) return std::nullopt;
  const std::uint64_t id = id_of(gpu, *allocation);
  const std::lock_guard hold{sharing().mutex};
  // A new allocation may overlap a freed one, which a peer must close before it can open this.
  if (!sharing().lent.contains(id)) {
    forget_freed(lane);
    sharing().lent.emplace(id, Lent{&gpu, allocation->base, gpu.handle_for(*allocation), {}});
    device::sweep_regularly(&sharing(), sweep);
  }
  Lent& entry = sharing().lent.at(id);
  if (!entry.handle) return std::nullopt;
  if (entry.told.emplace(to.peer, lane.number).second)
    to.send(engine::header_of(engine::Kind::device, DeviceStep::share, 0, id,
                              static_cast<std::uint64_t>(gpu.driver.vendor)),
            bytes_of(*entry.handle));
  return transport::RemoteAddress{static_cast<std::uint64_t>(address - allocation->base), id};
}

void note_sharing(engine::Arrival& arrival) {
  const std::pair key{arrival.peer, arrival.header.first};
  const std::lock_guard hold{sharing().mutex};
  if (DeviceStep{arrival.header.detail} == DeviceStep::share) {
    sharing().borrowed.try_emplace(
        key, Borrowed{arrival.take<device::IpcHandle>(), device::Vendor(arrival.header.second), {}});
  } else if (const auto entry = sharing().borrowed.extract(key)) {
    for (const auto& [gpu, view] : entry.mapped().views) {
      if (view.base && view.incarnation == gpu->incarnation()) gpu->close(view.base);
    }
  }
}

const std::byte* reach_shared(Gpu& gpu, PeerId owner, transport::RemoteAddress place) {
  const std::lock_guard hold{sharing().mutex};
  const auto found = sharing().borrowed.find({owner, place.key});
  if (found == sharing().borrowed.end() || found->second.vendor != gpu.driver.vendor) return nullptr;
  const auto [entry, is_new] = found->second.views.try_emplace(&gpu);
  Borrowed::View& view = entry->second;
  const std::uint64_t incarnation = gpu.incarnation();
  if (is_new || view.incarnation != incarnation) view = {gpu.open(found->second.handle), incarnation};
  return view.base ? view.base + place.address : nullptr;
}

}  // namespace tutti::p2p
