#include "coll/state.hpp"

#include <algorithm>

#include "base/settings.hpp"
#include "bootstrap/bootstrap.hpp"
#include "coll/board.hpp"
#include "engine/peers.hpp"

namespace tutti::coll {
namespace {

// Every member must come to the same answer, and ranks of two jobs do not see each other's hosts.
Placement find_placement(const Group& group) {
  const JobId own_job = engine::process_id(engine::self()).job;
  std::vector<std::int64_t> hosts(group.size());
  for (int rank = 0; rank < group.size(); ++rank) {
    if (engine::process_id(group.peer(rank)).job != own_job) return {};
    hosts[rank] = engine::host_of(group.peer(rank));
  }
  return Placement{hosts};
}

int ranks_on_own_host(const Comm& comm, const Placement& placement) {
  if (placement.hosts) return static_cast<int>(placement.hosts->members(placement.hosts->part_of(comm.rank)).size());
  return placement.is_one_host ? comm.size() : 1;
}

// Where ranks may die, the survivors could not agree on whether there is a board.
bool may_have_board(const Comm& comm, const Placement& placement) {
  const int ranks = ranks_on_own_host(comm, placement);
  return !comm.is_inter() && ranks > 1 && ranks <= Board::kMaxRanks && !bootstrap::job().survives_faults;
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

State::State(Placement where) : placement{std::move(where)} {}
State::~State() = default;

void State::add_to(Comm& comm) {
  static const std::int64_t calls_before_board = setting("TUTTI_SHARED_COLLECTIVES_AFTER").number();
  auto state = std::make_unique<State>(find_placement(*comm.group));
  if (may_have_board(comm, state->placement)) {
    state->blocking.calls_until_board = calls_before_board;
    state->nonblocking.calls_until_board = calls_before_board;
  }
  comm.collectives = std::move(state);
}

}  // namespace tutti::coll
