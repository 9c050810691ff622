#include "tools/check/collectives.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/immortal.hpp"
#include "base/serial.hpp"
#include "bootstrap/bootstrap.hpp"
#include "comm/registry.hpp"
#include "comm/world.hpp"
#include "engine/peers.hpp"
#include "tools/check/claims.hpp"
#include "tools/check/clock.hpp"
#include "tools/check/operations.hpp"
#include "tools/messages.hpp"

namespace tutti::tools::check {
namespace {

struct CollectiveClaim {
  std::uint64_t context = 0;
  std::uint64_t sequence = 0;
  bool is_of_block = false;  // otherwise of the whole call
  Origin origin;
  int root = kUndefined;  // also for any root of an intercommunicator, whose groups name it differently
  std::string op;
  TypeSignature signature;
  bool is_own = false;

  static auto fields(auto& self) {
    return std::tie(self.context, self.sequence, self.is_of_block, self.origin, self.root, self.op, self.signature);
  }
};

struct CollectiveClaims {
  std::mutex mutex;
  std::map<std::uint64_t, std::uint64_t> calls_by_context;
  // Whichever came first: a peer's claim, or what this rank expects it to be.
  std::map<std::tuple<PeerId, std::uint64_t, std::uint64_t, bool>, CollectiveClaim> unmet;
};
Immortal<CollectiveClaims> collective_claims;

std::string_view without_large_count(std::string_view call) {
  return call.ends_with("_c") ? call.substr(0, call.size() - 2) : call;
}

void compare_claims(const CollectiveClaim& own, PeerId peer, const CollectiveClaim& other) {
  const auto differ = [&](std::string_view headline, const auto& ours, const auto& theirs) {
    if (ours == theirs) return false;
    report_error(own.origin, other.origin, headline,
                 fmt::format("This call has {}, but {} has {} in {}.\nAll ranks of a communicator must make the same "
                             "collective calls, in the same order.",
                             ours, engine::describe(peer), theirs, other.origin.describe()));
    return true;
  };
  if (without_large_count(own.origin.call) != without_large_count(other.origin.call)) {
    return report_error(own.origin, other.origin, "the collectives do not match",
                        fmt::format("At this point {} called {}.\nAll ranks of a communicator must make the same "
                                    "collective calls, in the same order.",
                                    engine::describe(peer), other.origin.describe()));
  }
  if (differ("the roots do not match", fmt::format("root {}", own.root), fmt::format("root {}", other.root))) return;
  if (differ("the operations do not match", own.op, other.op)) return;
  compare_signatures(own.origin, own.signature, other.origin, other.signature, peer);
}

void meet_claim(PeerId peer, CollectiveClaim claim, bool is_own) {
  const std::lock_guard hold{collective_claims->mutex};
  const std::tuple key{peer, claim.context, claim.sequence, claim.is_of_block};
  const auto first = collective_claims->unmet.extract(key);
  if (!first) {
    claim.is_own = is_own;
    collective_claims->unmet.emplace(key, std::move(claim));
  } else {
    is_own ? compare_claims(claim, peer, first.mapped()) : compare_claims(first.mapped(), peer, claim);
  }
}

std::string describe_op(const Op* op) {
  if (!op) return {};
  if (!op->is_user()) return std::string{op->name()};
  return op->is_commutative() ? "a commutative user operation" : "a noncommutative user operation";
}

void add_accesses(Operation& operation, const Side& side, const std::vector<int>& partners, bool writes) {
  const bool is_one_block = side.shape == Side::Shape::repeated || side.shape == Side::Shape::repeated_unlike_others;
  for (int index = 0; index < std::ssize(partners); ++index) {
    if (partners[index] == kProcNull) continue;
    operation.add_access(side.block(index), writes);
    if (is_one_block) return;
  }
}

class Claimant {
 public:
  explicit Claimant(const CollectiveCall& call) : comm_{call.comm} {
    const std::lock_guard hold{collective_claims->mutex};
    claim_ = {.context = comm_.context.bits(),
              .sequence = collective_claims->calls_by_context[comm_.context.bits()]++,
              .origin = Origin::of(current_site()),
              .root = comm_.is_inter() ? kUndefined : call.root,
              .op = describe_op(call.op)};
  }

  void claim_call(const Data& block) {
    claim_.signature = TypeSignature::of(block);
    if (comm_.rank + 1 < comm_.size()) exchange(comm_.rank + 1, true);
    if (comm_.rank > 0) exchange(comm_.rank - 1, false);
  }

  void claim_blocks(const Side& side, const std::vector<int>& partners, bool sends) {
    claim_.is_of_block = true;
    std::map<int, int> edges;
    for (const int rank : partners) ++edges[rank];
    for (int index = 0; index < std::ssize(partners); ++index) {
      // Several edges to one neighbour pair up in an order of their own.
      if (partners[index] == kProcNull || edges[partners[index]] > 1) continue;
      claim_.signature = TypeSignature::of(side.block(index));
      exchange(partners[index], sends);
    }
  }

 private:
  void exchange(int rank, bool sends) {
    const PeerId peer = comm_.peers->peer(rank);
    if (!sends) return meet_claim(peer, claim_, true);
    engine::Lane& lane = engine::lane_of(comm_.context);
    const std::lock_guard hold{lane};
    send_message(lane.channel(peer), Subject::collective_claim, Encoder{}.put(claim_).bytes());
  }

  const Comm& comm_;
  CollectiveClaim claim_;
};

bool is_alike_on_all_ranks(const Side& side) {
  return side.shape == Side::Shape::repeated || side.shape == Side::Shape::uniform;
}

// All ranks come to the same answer.
bool moves_nothing(const CollectiveCall& call) {
  if (call.flow == Flow::none || call.comm.is_inter() || !is_alike_on_all_ranks(call.out) ||
      !is_alike_on_all_ranks(call.in))
    return false;
  const auto is_empty = [&](const Side& side, bool sends) {
    return list_partners(call, sends).empty() || TypeSignature::of(side.block(0)).bytes == 0;
  };
  return is_empty(call.out, true) && is_empty(call.in, false);
}

void make_claims(const CollectiveCall& call, std::vector<int> destinations, std::vector<int> sources) {
  Claimant claimant{call};
  // Only MPI_Finalize keeps the other ranks from exiting before a claim reaches them.
  if (comm::world_state() != comm::WorldState::running || !comm::strangers_in(call.comm).empty()) return;
  if (!call.comm.is_inter()) {
    if (call.flow != Flow::neighbors && is_alike_on_all_ranks(call.out) && is_alike_on_all_ranks(call.in)) {
      const Data out = destinations.empty() ? Data{} : call.out.block(0);
      const Data in = sources.empty() ? Data{} : call.in.block(0);
      const Origin here = Origin::of(current_site());
      compare_signatures(here, TypeSignature::of(in), here, TypeSignature::of(out), engine::self());
      return claimant.claim_call(in.is_valid() ? in : out);
    }
    claimant.claim_call({});
    // In place, a root has no block for itself on one side.
    if (!call.out.block || !call.in.block) {
      std::replace(destinations.begin(), destinations.end(), call.comm.rank, kProcNull);
      std::replace(sources.begin(), sources.end(), call.comm.rank, kProcNull);
    }
  }
  claimant.claim_blocks(call.out, destinations, true);
  claimant.claim_blocks(call.in, sources, false);
}

}  // namespace

std::vector<int> list_partners(const CollectiveCall& call, bool sends) {
  const Comm& comm = call.comm;
  if (call.flow == Flow::none || !(sends ? call.out : call.in).block) return {};
  if (call.flow == Flow::neighbors) {
    if (!comm.neighbors) return {};
    return sends ? comm.neighbors->destinations : comm.neighbors->sources;
  }
  if (call.flow != Flow::all) {
    const bool is_side_of_root = sends == (call.flow == Flow::from_root);
    if (!is_side_of_root)
      return call.root >= 0 && call.root < comm.peers->size() ? std::vector{call.root} : std::vector<int>{};
    if (call.root != (comm.is_inter() ? kRoot : comm.rank)) return {};
  }
  std::vector<int> ranks(comm.peers->size());
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

bool may_synchronize(const CollectiveCall& call) {
  const std::string_view name = current_call->name;
  const bool blocks = !name.starts_with("MPI_I") && !name.starts_with("MPI_File_i") &&
                      name.find("_init") == name.npos && name.find("_begin") == name.npos;
  return blocks && call.flow != Flow::neighbors && !bootstrap::job().survives_faults && !moves_nothing(call);
}

void listen_for_collectives() {
  set_reader(Subject::collective_claim,
             [](PeerId from, Bytes body) { meet_claim(from, Decoder{body}.get<CollectiveClaim>(), false); });
}

void check_collective(const CollectiveCall& call) {
  std::vector<int> destinations = list_partners(call, true);
  std::vector<int> sources = list_partners(call, false);
  Operation& operation = begin_operation();
  operation.is_collective = true;
  add_accesses(operation, call.out, destinations, false);
  add_accesses(operation, call.in, sources, true);
  if (!is_checking) return;
  make_claims(call, std::move(destinations), std::move(sources));
  if (may_synchronize(call)) synchronize(call.comm);
}

void report_unmet_collectives() {
  const std::lock_guard hold{collective_claims->mutex};
  for (const auto& [key, claim] : collective_claims->unmet) {
    if (claim.is_of_block) continue;
    const std::string other = engine::describe(std::get<PeerId>(key));
    report_error(
        claim.origin, {}, "only some ranks made this collective call",
        fmt::format("{} did, but {} did not.\nAll ranks of a communicator must make the same collective calls.",
                    claim.is_own ? "This rank" : "Its neighbour " + other, claim.is_own ? other : "this rank"));
  }
}

void forget_collectives(const Comm& comm) {
  const std::lock_guard hold{collective_claims->mutex};
  collective_claims->calls_by_context.erase(comm.context.bits());
}

}  // namespace tutti::tools::check
