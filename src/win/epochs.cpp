#include "win/epochs.hpp"

#include <algorithm>

#include "base/constants.hpp"
#include "base/error_of.hpp"
#include "coll/coll.hpp"
#include "engine/wait.hpp"
#include "p2p/p2p.hpp"

namespace tutti::win {
namespace {

using onesided::Role;

enum Tag { kPosted, kCompleted };

Role role_of(bool exclusive) { return exclusive ? Role::writer : Role::reader; }

bool has(int assertions, int mode) { return (assertions & mode) != 0; }

}  // namespace

Epochs::Epochs(Comm& comm, onesided::Space& space)
    : size_{static_cast<unsigned>(comm.size())},
      holds_{std::make_unique<std::atomic<Hold>[]>(size_)},
      comm_{comm},
      space_{space} {}

bool Epochs::try_access(int rank) {
  Kind expected = Kind::after_fence;
  if (kind() == expected) kind_.compare_exchange_strong(expected, Kind::fence);
  return is_open(rank);
}

void Epochs::check_locked(int rank) const {
  if (rank == kProcNull ? kind() == Kind::locks || kind() >= Kind::lock_all : is_locked(rank)) return;
  fail(ErrorClass::rma_sync, "{} is locked. Call MPI_Win_lock or MPI_Win_lock_all first.",
       rank == kProcNull ? "No rank" : fmt::format("Neither rank {} nor the whole window", rank));
}

void Epochs::check_no_access_epoch() const {
  const auto closer = [&] {
    switch (kind()) {
      case Kind::start: return "MPI_Win_complete";
      case Kind::locks: return "MPI_Win_unlock";
      case Kind::fence: return "MPI_Win_fence";
      default: return "MPI_Win_unlock_all";
    }
  };
  if (kind() > Kind::after_fence) fail(ErrorClass::rma_sync, "An access epoch is open. End it with {}.", closer());
}

void Epochs::check_closed() const {
  check_no_access_epoch();
  if (exposed_) fail(ErrorClass::rma_sync, "An exposure epoch is open. End it with MPI_Win_wait.");
}

void Epochs::check_exposed() const {
  if (!exposed_) fail(ErrorClass::rma_sync, "No exposure epoch is open. Call MPI_Win_post first.");
}

void Epochs::enter(Kind kind) {
  const std::lock_guard hold{guard_};
  check_no_access_epoch();
  space_.expect_targets(false);
  kind_ = kind;
}

void Epochs::fence(int assertions) {
  if (kind() != Kind::fence) check_closed();
  const bool opens = !has(assertions, mpi::kModeNosucceed);
  kind_ = opens ? Kind::after_fence : Kind::none;
  space_.expect_targets(true);
  if (!opens && has(assertions, mpi::kModeNoprecede)) return;
  // The others wait in the barrier, even if an access of ours was refused.
  const std::optional<Error> error = error_of([&] { space_.flush_all(); });
  coll::barrier(comm_);
  if (error) throw Error{*error};
}

std::vector<int> Epochs::ranks_of(const Group& group) const {
  std::vector<int> ranks(group.size());
  for (int member = 0; member < group.size(); ++member) {
    ranks[member] = comm_.group->rank_of(group.peer(member));
    if (ranks[member] == kUndefined) {
      fail(ErrorClass::group, "Rank {} of the group is not in the window. Pass part of the window's group.", member);
    }
  }
  return ranks;
}

void Epochs::signal(int rank, int tag) { p2p::isend({comm_, rank, tag}, {}).abandon(); }

void Epochs::post(const Group& origins, int assertions) {
  const std::vector<int> ranks = ranks_of(origins);
  if (kind() == Kind::fence) check_no_access_epoch();
  if (exposed_.exchange(true)) fail(ErrorClass::rma_sync, "An exposure epoch is open. End it with MPI_Win_wait.");
  for (const int rank : ranks) {
    if (!has(assertions, mpi::kModeNocheck)) signal(rank, kPosted);
    completions_.push_back(&p2p::irecv({comm_, rank, kCompleted}, {}));
  }
}

void Epochs::start(const Group& targets, int assertions) {
  std::vector<int> ranks = ranks_of(targets);
  enter(Kind::start);
  targets_ = std::move(ranks);
  for (const int rank : targets_) {
    if (!has(assertions, mpi::kModeNocheck)) p2p::recv({comm_, rank, kPosted}, {});
    holds_[rank] = Hold::started;
  }
}

void Epochs::complete() {
  if (kind() != Kind::start) fail(ErrorClass::rma_sync, "No epoch has been started. Call MPI_Win_start first.");
  const std::optional<Error> error = error_of([&] { space_.flush_all(); });
  for (const int rank : targets_) {
    holds_[rank] = Hold::none;
    signal(rank, kCompleted);
  }
  kind_ = Kind::none;
  if (error) throw Error{*error};
}

void Epochs::wait() {
  check_exposed();
  while (!completions_.empty()) {
    Request& request = *completions_.back();
    completions_.pop_back();
    p2p::settle(request);
  }
  exposed_ = false;
}

bool Epochs::may_stop_waiting() const {
  check_exposed();
  return std::all_of(completions_.begin(), completions_.end(), std::mem_fn(&Request::is_done));
}

bool Epochs::test() {
  engine::progress_politely({.requests = completions_});
  if (!may_stop_waiting()) return false;
  wait();
  return true;
}

std::optional<Error> Epochs::acquire(Claim claim, bool holds_others) {
  const Claim* const outer = std::exchange(awaited_claim, &claim);
  std::optional<Error> error = error_of([&] {
    claim.rank == kAnySource ? space_.lock_all() : space_.lock(claim.rank, role_of(claim.exclusive), holds_others);
  });
  awaited_claim = outer;
  return error;
}

std::vector<Claim> Epochs::held_claims() const {
  std::vector<Claim> claims;
  if (holds_all_) claims.push_back({kAnySource, false});
  for (int rank = 0; kind() == Kind::locks && rank < comm_.size(); ++rank) {
    if (hold(rank) == Hold::shared || hold(rank) == Hold::exclusive)
      claims.push_back({rank, hold(rank) != Hold::shared});
  }
  return claims;
}

void Epochs::forget_lock(int rank) {
  const std::lock_guard guard{guard_};
  holds_[rank] = Hold::none;
  if (--lock_count_ == 0) kind_ = Kind::none;
}

void Epochs::lock(int rank, bool exclusive, int assertions) {
  bool holds_others = false;
  {
    const std::lock_guard guard{guard_};
    if (kind() != Kind::locks) check_no_access_epoch();
    if (hold(rank) != Hold::none) fail(ErrorClass::rma_sync, "Rank {} is locked already. Unlock it first.", rank);
    holds_[rank] = Hold::waiting;
    kind_ = Kind::locks;
    space_.expect_targets(false);
    holds_others = lock_count_++ > 0;
  }
  const Hold wanted = has(assertions, mpi::kModeNocheck) ? Hold::unchecked : exclusive ? Hold::exclusive : Hold::shared;
  if (const auto error = wanted == Hold::unchecked ? std::nullopt : acquire({rank, exclusive}, holds_others)) {
    forget_lock(rank);
    throw Error{*error};
  }
  holds_[rank].store(wanted, std::memory_order_relaxed);
}

void Epochs::unlock(int rank) {
  const Hold held = hold(rank);
  if (held < Hold::shared) fail(ErrorClass::rma_sync, "Rank {} is not locked. Call MPI_Win_lock first.", rank);
  const std::optional<Error> error = error_of([&] { space_.flush(rank); });
  forget_lock(rank);
  if (held != Hold::unchecked) space_.unlock(rank, role_of(held == Hold::exclusive));
  if (error) throw Error{*error};
}

void Epochs::lock_all(int assertions) {
  enter(Kind::lock_all);
  if (has(assertions, mpi::kModeNocheck)) return;
  if (const auto error = acquire({kAnySource, false}, false)) {
    kind_ = Kind::none;
    throw Error{*error};
  }
  holds_all_.store(true, std::memory_order_relaxed);
}

void Epochs::unlock_all() {
  if (kind() < Kind::lock_all) fail(ErrorClass::rma_sync, "The window is not locked. Call MPI_Win_lock_all first.");
  const std::optional<Error> error = error_of([&] { space_.flush_all(); });
  const bool was_held = holds_all_.exchange(false);
  kind_ = Kind::none;
  if (was_held) space_.unlock_all();
  if (error) throw Error{*error};
}

}  // namespace tutti::win
