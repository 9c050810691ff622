#include "win/win.hpp"

#include <algorithm>

#include "base/constants.hpp"
#include "base/text.hpp"
#include "comm/environment.hpp"
#include "comm/hints.hpp"

namespace tutti {
namespace {

bool is_flag(std::string_view value) { return value == "true" || value == "false"; }
bool is_size(std::string_view value) { return parse_integer(value).value_or(-1) >= 0; }
bool is_op_promise(std::string_view value) { return value == "same_op" || value == "same_op_no_op"; }
bool is_ordering(std::string_view value) {
  const std::vector<std::string_view> orders = split(value, ", ");
  const auto is_order = [](auto order) { return order == "rar" || order == "raw" || order == "war" || order == "waw"; };
  return value == "none" || (!orders.empty() && std::all_of(orders.begin(), orders.end(), is_order));
}
bool is_fixed(std::string_view /*value*/) { return false; }

struct KnownHint {
  std::string_view key;
  std::string_view preset;
  bool (*accepts)(std::string_view value);
};

// These are promises by the program. The ways that serve a window without them are no slower.
constexpr KnownHint kKnownHints[] = {
    {"no_locks", "false", is_flag},
    {"accumulate_ordering", "rar,raw,war,waw", is_ordering},
    {"accumulate_ops", "same_op_no_op", is_op_promise},
    {"mpi_accumulate_granularity", "0", is_size},
    {"same_size", "false", is_flag},
    {"same_disp_unit", "false", is_flag},
    {"alloc_shared_noncontig", "false", is_flag},
    {comm::kMemoryKindsKey, comm::kMemoryKinds, is_fixed},
};

}  // namespace

Win::Win(Ref<Comm> comm, Ref<onesided::Segment> own, std::span<const onesided::SegmentCard> cards, win::Flavor kind)
    : comm_{std::move(comm)}, space{comm_, std::move(own), cards}, epochs{*comm_, space}, flavor{kind} {
  for (const KnownHint& hint : kKnownHints) hints_.set(hint.key, std::string{hint.preset});

  using enum Attribute::Form;
  const onesided::SegmentCard& card = space.segment().card();
  Attributes& attributes = annotations.attributes;
  attributes.set_predefined(PredefinedKey::win_base, {pointer, static_cast<std::intptr_t>(card.address)});
  attributes.set_predefined(PredefinedKey::win_size, {address, card.size});
  attributes.set_predefined(PredefinedKey::win_disp_unit, {integer, card.unit});
  attributes.set_predefined(PredefinedKey::win_create_flavor, {integer, static_cast<int>(flavor)});
  attributes.set_predefined(PredefinedKey::win_model, {integer, mpi::kWinUnified});
}

Hints Win::hints() const {
  const std::lock_guard hold{hints_guard_};
  return hints_;
}

void Win::set_hints(const Hints& given) {
  const std::lock_guard hold{hints_guard_};
  for (const KnownHint& hint : kKnownHints) {
    const std::string value = lower_case(trim(given.get(hint.key).value_or("")));
    if (hint.accepts(value)) hints_.set(hint.key, value);
  }
  comm::note_asserted_kinds(*comm_, given, hints_);
}

void Win::check_rank(int rank) const {
  if (rank == kProcNull || (rank >= 0 && rank < comm_->size())) return;
  fail(ErrorClass::rank, "The window has no rank {}. Its ranks are 0 to {}.", rank, comm_->size() - 1);
}

void Win::check_passive(int rank) const {
  check_rank(rank);
  if (rank != kProcNull) epochs.check_locked(rank);
}

void Win::flush_slowly(int rank) {
  check_passive(rank);
  if (rank != kProcNull) space.flush(rank);
}

void Win::flush_local_slowly(int rank) {
  check_passive(rank);
  if (rank != kProcNull) space.flush_local(rank);
  space.poll_now_and_then();
}

void Win::flush_all() {
  epochs.check_locked(kProcNull);
  space.flush_all();
  space.poll_now_and_then();
}

void Win::flush_local_all() {
  epochs.check_locked(kProcNull);
  space.flush_local_all();
  space.poll_now_and_then();
}

void Win::sync() {
  onesided::fence();
  space.poll_now_and_then();
}

}  // namespace tutti
