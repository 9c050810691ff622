#include "tools/deadlock/self_portrait.hpp"

#include <algorithm>
#include <set>

#include "base/call.hpp"
#include "base/text.hpp"
#include "bootstrap/bootstrap.hpp"
#include "coll/signature.hpp"
#include "comm/runtime.hpp"
#include "engine/lane.hpp"
#include "engine/peers.hpp"
#include "object/comm_details.hpp"
#include "object/predefined.hpp"
#include "object/session.hpp"
#include "os/files.hpp"
#include "os/thread.hpp"
#include "p2p/inspect.hpp"
#include "win/win.hpp"

namespace tutti::tools {
namespace {

// kUndefined for a process of another job.
int rank_in_job(PeerId peer) { return to_int(peer) < bootstrap::job().size ? to_int(peer) : kUndefined; }

std::vector<Need> list_needs(const engine::Awaited& awaited) {
  if (awaited.requests.empty()) return {awaited.unannounced ? Need{} : awaited.need};
  std::vector<Need> needs;
  for (const Request* request : awaited.requests) {
    if (!is_active(request)) continue;
    const std::size_t known = needs.size();
    if (!request->is_done()) request->list_needs(needs);
    if (awaited.any && needs.size() == known) needs.emplace_back();  // the wait is about to end
  }
  return needs;
}

RankSet givers_of(const Need& need) {
  RankSet givers;
  bool has_stranger = false;
  const auto add = [&](const Group& group, int first, int end) {
    for (int rank = first; rank < end; ++rank) {
      has_stranger |= rank_in_job(group.peer(rank)) == kUndefined;
      givers.add(to_int(group.peer(rank)));
    }
  };
  const Comm& comm = *need.comm;
  if (need.rank >= 0) {
    add(*comm.peers, need.rank, need.rank + 1);
  } else {
    add(*comm.peers, 0, comm.peers->size());
    if (need.kind == Need::Kind::members && comm.is_inter()) add(*comm.group, 0, comm.size());
  }
  return has_stranger ? RankSet{} : givers;
}

int locked_rank(const Comm& comm, win::Claim claim) {
  return claim.rank == kAnySource ? kAnySource : rank_in_job(comm.group->peer(claim.rank));
}

Want want_of(const Need& need) {
  if (need.kind == Need::Kind::outside || !need.comm) return {};
  Want want{.context = need.comm->context.bits(), .comm = printable(describe(*need.comm)), .givers = givers_of(need)};
  if (need.kind == Need::Kind::members && win::awaited_claim) {
    want.kind = Want::Kind::lock;
    want.peer = locked_rank(*need.comm, *win::awaited_claim);
    want.exclusive = win::awaited_claim->exclusive;
    return want;
  }
  if (need.kind == Need::Kind::members) {
    want.kind = Want::Kind::collective;
    want.collectives_begun = coll::calls_begun(*need.comm);
    return want;
  }
  want.kind = need.kind == Need::Kind::message ? Want::Kind::message : Want::Kind::receiver;
  want.tag = need.tag;
  if (need.rank >= 0) want.peer = rank_in_job(need.comm->peers->peer(need.rank));
  return want;
}

// 0 if the kernel does not say.
Count count_program_threads() {
  const std::string status = os::read_file("/proc/self/status").value_or("");
  for (const std::string_view line : split(status, "\n")) {
    constexpr std::string_view kLabel = "Threads:";
    if (line.starts_with(kLabel)) return parse_integer(line.substr(kLabel.size())).value_or(0) - os::own_thread_count();
  }
  return 0;
}

}  // namespace

void add_collectives(const Comm& comm, std::vector<PastCollective>& collectives) {
  const int leader = std::max(rank_in_job(comm.group->peer(0)), rank_in_job(comm.peers->peer(0)));
  for (const coll::RecordedCall& call : coll::recent_calls(comm)) {
    const coll::Signature& signature = call.signature;
    // The two groups of an intercommunicator name one root in different ways.
    const int root = comm.is_inter() ? kUndefined : signature.root;
    std::string text = signature.describe();
    if (signature.form == coll::Form::internal && call.function) text = call.function;
    const std::uint64_t code = std::uint64_t{static_cast<std::uint32_t>(root)} << 16 |
                               static_cast<unsigned>(signature.kind) << 8 | static_cast<unsigned>(signature.form);
    collectives.push_back(
        {comm.context.bits(), leader, printable(describe(comm)), call.sequence, code, std::move(text)});
  }
}

Portrait portray(const engine::Awaited& awaited) {
  Portrait portrait{.wait = {.call = "a call", .any = awaited.any}};
  if (current_call) portrait.wait.call = current_call->name;

  std::set<const Comm*> comms{find_object<Comm>(static_cast<HandleIndex>(CommId::mpi_comm_world))};
  std::set<std::tuple<Need::Kind, const Comm*, int>> seen;
  for (const Need& need : list_needs(awaited)) {
    if (!seen.emplace(need.kind, need.comm, need.rank).second) continue;
    portrait.wait.wants.push_back(want_of(need));
    comms.insert(need.comm);
  }
  comms.erase(nullptr);
  for (const Comm* comm : comms) add_collectives(*comm, portrait.collectives);
  return portrait;
}

bool is_in_finalize() {
  return current_call && std::string_view{current_call->name} == "MPI_Finalize" && !has_open_session();
}

Snapshot::Escape find_escape(std::size_t stalled_threads, bool is_finalizing) {
  using enum Snapshot::Escape;
  // Its sender still says that it waits for a receiver.
  if (p2p::moving_count() > 0) return anything;
  bool depends_on_others = bootstrap::job().survives_faults;
  engine::for_each_lane([&](const engine::Lane& lane) { depends_on_others |= !lane.tasks.is_empty(); });
  if (depends_on_others && engine::knows_other_jobs()) return anything;
  const bool threads_may_call = !is_finalizing && comm::highest_thread_level() == ThreadLevel::multiple;
  if (threads_may_call && count_program_threads() != static_cast<Count>(stalled_threads)) return own_code;
  return depends_on_others ? any_rank : none;
}

std::vector<CollectiveCount> count_collectives() {
  std::vector<CollectiveCount> counts;
  for (HandleIndex index = 1; index < handle_table<Comm>.end(); ++index) {
    if (const Comm* comm = find_object<Comm>(index)) counts.push_back({comm->context.bits(), coll::calls_begun(*comm)});
  }
  return counts;
}

std::vector<HeldLock> list_held_locks() {
  std::vector<HeldLock> locks;
  for (HandleIndex index = HandleTable::kPredefined; index < handle_table<Win>.end(); ++index) {
    const Win* window = find_object<Win>(index);
    for (const win::Claim claim : window ? window->epochs.held_claims() : std::vector<win::Claim>{}) {
      locks.push_back({window->comm().context.bits(), locked_rank(window->comm(), claim), claim.exclusive ? 1 : 0});
    }
  }
  return locks;
}

std::vector<Unreceived> list_unreceived() {
  constexpr std::size_t kEnough = 32;
  std::vector<Unreceived> unreceived;
  for (const p2p::QueuedMessage& message : p2p::unexpected_messages(kEnough)) {
    if (message.context.traffic() != Context::Traffic::user) continue;
    unreceived.push_back({message.context.bits(), rank_in_job(message.peer), message.tag});
  }
  return unreceived;
}

}  // namespace tutti::tools
