#include "tools/check/windows.hpp"

#include <fmt/format.h>

#include <climits>

#include "base/error_of.hpp"
#include "base/immortal.hpp"
#include "datatype/builtin.hpp"
#include "datatype/long_double.hpp"
#include "tools/check/buffers.hpp"
#include "tools/check/claims.hpp"
#include "tools/check/collectives.hpp"
#include "tools/check/operations.hpp"
#include "tools/check/races.hpp"

namespace tutti::tools::check {
namespace {

std::uint64_t region_of(const Win& window) { return window.comm().context.bits(); }

int target_of(const Win& window, int rank) {
  return rank == kAnySource ? rank : to_int(window.comm().group->peer(rank));
}

bool is_member(const Win& window, int rank) { return rank == kAnySource || (rank >= 0 && rank < window.comm().size()); }

// The locks that the targets have heard of, by region and rank. MPI_Win_lock_all tells only those that are accessed.
std::mutex holds_mutex;
Immortal<std::map<std::pair<std::uint64_t, int>, Hold>> holds;

// Returns how the rank is held now.
Hold tell_of_lock(Win& window, int rank, Hold hold) {
  std::unique_lock guard{holds_mutex};
  const auto [entry, is_new] = holds->try_emplace({region_of(window), rank}, hold);
  hold = entry->second;
  guard.unlock();
  if (is_new) acquire_lock(region_of(window), target_of(window, rank), 0, hold);
  return hold;
}

// Offsets in a dynamic window are addresses that only the target can judge, and a flush would take away the error.
bool may_compare_memory(const WindowCall& call) {
  return !call.is_atomic && call.window.flavor != win::Flavor::dynamic && !datatype::is_long_double_portable();
}

std::uint32_t atomic_element_of(const Datatype& type) {
  if (!type.element()) return 0;
  const datatype::Builtin& builtin = datatype::builtin(type.element()->id());
  // The runs of a pair with a gap do not begin at whole elements.
  return (static_cast<std::uint32_t>(builtin.format) + 1) * 256 + (type.element()->is_dense() ? builtin.size : 1);
}

void compare_types(const Data& into, const Data& from) {
  if (!into.is_valid() || !from.is_valid()) return;
  const Origin here = Origin::of(current_site());
  const TypeSignature sent = TypeSignature::of(from);
  compare_signatures(here, TypeSignature::of_prefix(into, sent.bytes), here, sent, std::nullopt);
}

void follow_at_target(const WindowCall& call) {
  Win& window = call.window;
  const win::Target& target = call.target;
  const Hold hold = window.epochs.is_locked(target.rank) ? tell_of_lock(window, target.rank, Hold::shared) : Hold::none;
  const bool fetches = call.result.is_valid();
  const Count offset = target.displacement * window.space.card(target.rank).unit;
  Buffer place = onesided::Place::of(offset, target.count, target.type).at(0);
  if (!fetches) place = place.part(0, call.origin.buffer().size);
  // Under a shared lock the target may poll for a put, and then store there itself.
  const bool compares = may_compare_memory(call) && (fetches || hold != Hold::shared);
  note_access(region_of(window), target_of(window, target.rank), place,
              {.writes = call.origin.is_valid(),
               .fetches = fetches,
               .atomic_element = call.is_atomic ? atomic_element_of(target.type) : 0},
              compares ? (fetches ? call.result : call.origin).buffer().part(0, place.size) : Buffer{});
}

// Of each MPI_Win_post, to which the messages of MPI_Win_complete belong. Under operations_mutex.
Immortal<std::multimap<std::uint64_t, std::shared_ptr<Operation>>> exposures;

struct FinishedAccess final : Request {
  FinishedAccess() { finish(); }
};

}  // namespace

void open_window(Win& window) {
  if (!follows_races(window.comm())) return;
  start_clock();
  const void* base = window.flavor == win::Flavor::dynamic ? nullptr : window.space.segment().data();
  expose_region(region_of(window), base, "the window from " + Origin::of(current_site()).describe());
  synchronize(window.comm());
}

void close_window(Win& window) {
  if (error_of([&] { window.epochs.check_closed(); })) return;  // the call will be refused
  release_origins(region_of(window), kAnySource);
  if (!follows_races(window.comm())) return;
  synchronize(window.comm());
  withdraw_region(region_of(window));
  forget_collectives(window.comm());
}

void check_access(const WindowCall& call, Request** request) {
  Win& window = call.window;
  const int rank = call.target.rank;

  // From here on only the program could change what was fetched.
  if (call.result.is_valid()) window.space.flush_local(rank);
  if (is_checking) {
    const Data there{nullptr, call.target.count, &call.target.type};
    if (!call.is_atomic) call.result.is_valid() ? compare_types(call.result, there) : compare_types(there, call.origin);
    if (call.origin.is_valid()) check_no_overlap(Buffer::of(nullptr, there.count, *there.type), current_site());
  }
  if (follows_races(window.comm())) follow_at_target(call);

  Operation& operation = begin_operation();
  operation.is_one_sided = true;
  operation.set_sent(call.origin);
  operation.add_access(call.compare, false);
  operation.set_received(call.result);
  hold_origin(region_of(window), target_of(window, rank), operation.shared_from_this());
  if (!request) return;
  if ((*request)->is_predefined()) *request = new FinishedAccess;
  if (!call.result.is_valid()) return;
  operation.on_completion = [region = region_of(window), target = target_of(window, rank)] {
    complete_accesses(region, target, Extent::fetches);
  };
}

void on_lock(Win& window, int rank, Hold hold) {
  if (rank != kProcNull && follows_races(window.comm()))
    tell_of_lock(window, rank == kAnySource ? window.comm().rank : rank, hold);
}

void on_post(Win& window) {
  if (!follows_races(window.comm())) return;
  Operation& operation = begin_operation();
  operation.outlasts_call = true;
  const std::lock_guard hold{operations_mutex};
  exposures->emplace(region_of(window), operation.shared_from_this());
}

void on_exposure_over(Win& window) {
  const std::lock_guard hold{operations_mutex};
  while (const auto exposure = exposures->extract(region_of(window))) learn(exposure.mapped()->senders);
}

void on_flush_local(Win& window, int rank) {
  if (!is_member(window, rank)) return;
  release_origins(region_of(window), target_of(window, rank));
  complete_accesses(region_of(window), target_of(window, rank), Extent::fetches);
}

void on_flush(Win& window, int rank) {
  if (!is_member(window, rank)) return;
  release_origins(region_of(window), target_of(window, rank));
  if (!follows_races(window.comm())) return;
  if (window.flavor != win::Flavor::dynamic) rank == kAnySource ? window.space.flush_all() : window.space.flush(rank);
  complete_accesses(region_of(window), target_of(window, rank), Extent::all);
}

void on_unlock(Win& window, int rank) {
  if (!is_member(window, rank)) return;
  on_flush(window, rank);
  std::unique_lock guard{holds_mutex};
  const auto first = holds->lower_bound({region_of(window), std::max(rank, 0)});
  const auto end = holds->upper_bound({region_of(window), rank == kAnySource ? INT_MAX : rank});
  const std::vector<std::pair<std::pair<std::uint64_t, int>, Hold>> released{first, end};
  holds->erase(first, end);
  guard.unlock();
  for (const auto& [key, hold] : released) release_lock(key.first, target_of(window, key.second), 0, hold);
}

void on_fence(Win& window) {
  if (!follows_races(window.comm())) return on_flush(window, kAnySource);
  // Once all are here, each target has made the epoch's last store.
  check_collective({window.comm(), Flow::none});
  on_flush(window, kAnySource);
  synchronize(window.comm());
  forget_accesses(region_of(window), *own_clock());
}

}  // namespace tutti::tools::check
