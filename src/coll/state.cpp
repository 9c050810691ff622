#include "coll/state.hpp"

#include <algorithm>
#include <mutex>

#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "bootstrap/bootstrap.hpp"
#include "engine/engine.hpp"
#include "engine/peers.hpp"
#include "host/host.hpp"

namespace tutti::coll {
namespace {

// Every member must come to the same answer, and ranks of two jobs do not see each other's hosts.
std::shared_ptr<const Placement> find_placement(Group& group, int own_rank) {
  static std::mutex mutex;
  const std::lock_guard hold{mutex};
  if (!group.placement) {
    const auto host_of = [&](int rank) { return static_cast<int>(engine::host_of(group.peer(rank))); };
    const bool has_strangers = !group.members_from(PeerId{bootstrap::job().size}).empty();
    group.placement =
        has_strangers ? std::make_shared<Placement>() : std::make_shared<Placement>(group.size(), own_rank, host_of);
  }
  return std::static_pointer_cast<const Placement>(group.placement);
}

// Communicators that come and go, or that are copies of each other, mostly have the same ranks on a host.
std::shared_ptr<const Neighbourhood> neighbourhood_at(std::vector<int> places, int own) {
  static std::mutex mutex;
  static Immortal<std::array<std::shared_ptr<const Neighbourhood>, 8>> recent;
  const std::lock_guard hold{mutex};
  auto* found = std::ranges::find_if(*recent, [&](const auto& known) { return known && known->places == places; });
  if (found == recent->end()) {
    const host::Host& host = engine::host();
    std::vector<host::Seat> seats(places.size());
    std::ranges::transform(places, seats.begin(), [&](int place) { return host.seat(place); });
    *--found = std::make_shared<Neighbourhood>(Neighbourhood{std::move(places), Ladder::by_machine(seats, own),
                                                             Ladder::by_rank(seats, own), host.is_crowded()});
  }
  std::rotate(recent->begin(), found, found + 1);
  return recent->front();
}

// Where ranks may die, a survivor could not tell whether the others expect its data in a notice or a message.
std::shared_ptr<const Neighbourhood> find_neighbourhood(const Comm& comm, const Placement& placement) {
  if ((!placement.hosts && !placement.is_one_host) || bootstrap::job().survives_faults) return nullptr;
  const std::span<const int> part = placement.hosts ? placement.hosts->own_members() : std::span<const int>{};
  const int size = placement.hosts ? static_cast<int>(part.size()) : comm.size();
  if (size == 1) return nullptr;
  std::vector<int> places(size);
  for (int member = 0; member < size; ++member)
    places[member] = engine::host().place_of(comm.group->peer(placement.hosts ? part[member] : member));
  return neighbourhood_at(std::move(places), placement.hosts ? placement.hosts->place_in_own(comm.rank) : comm.rank);
}

}  // namespace

std::vector<RecordedCall> History::recent() const {
  const std::uint64_t end = count_.load(std::memory_order_acquire);
  std::vector<RecordedCall> calls;
  for (std::uint64_t sequence = end - std::min<std::uint64_t>(end, entries_.size()); sequence < end; ++sequence) {
    const Entry& entry = entries_[sequence % entries_.size()];
    calls.push_back({sequence, entry.signature.load(), entry.function.load()});
  }
  return calls;
}

void State::add_to(Comm& comm) {
  static const std::int64_t calls_without = setting("TUTTI_SHARED_COLLECTIVES_AFTER").number();
  auto state = std::make_unique<State>(find_placement(*comm.group, comm.rank));
  state->neighbourhood = find_neighbourhood(comm, state->placement);
  state->calls_without_neighbourhood = calls_without;
  comm.collectives = std::move(state);
}

}  // namespace tutti::coll
