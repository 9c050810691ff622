#include "comm/bridge.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>

#include "base/serial.hpp"
#include "base/text.hpp"
#include "bootstrap/bootstrap.hpp"
#include "coll/coll.hpp"
#include "comm/bonds.hpp"
#include "comm/create.hpp"
#include "engine/peers.hpp"
#include "object/group_algebra.hpp"

namespace tutti::comm {
namespace {

using Roster = std::vector<ProcessId>;

Roster roster_of(const Group& group) {
  Roster roster;
  for (const PeerId peer : members_of(group)) roster.push_back(engine::process_id(peer));
  return roster;
}

bool is_own_job(const Roster& roster) {
  return std::all_of(roster.begin(), roster.end(), [](ProcessId id) { return id.job == bootstrap::job().id; });
}

// Gives the agreed context and the remote group's roster.
Record swap_rosters(const LeaderLine& link, const Roster& own) {
  const Context proposed = fresh_context();
  const Record reply = link.swap(Encoder{}.put(proposed).put(own).bytes());
  Decoder theirs{reply};
  const auto their_context = theirs.get<Context>();
  return Encoder{}.put(link.is_first() ? proposed : their_context).put(theirs.get<Roster>()).take();
}

// The group's cards, one on each line, at the leader.
std::string gather_cards(Comm& local, int leader) {
  const std::string card = engine::own_card() + '\n';
  const std::vector<Count> sizes = coll::allgather_values(local, Count{std::ssize(card)});
  std::string cards(local.rank == leader ? std::accumulate(sizes.begin(), sizes.end(), Count{0}) : 0, '\n');
  coll::gatherv(local, Buffer::of(card.data(), std::ssize(card)), coll::Blocks::packed(cards.data(), sizes), leader);
  return cards;
}

// Processes of one job find each other through its launcher. Those of different jobs need each other's cards.
void introduce(Comm& local, int leader, const std::optional<LeaderLine>& link) {
  const std::string own_cards = gather_cards(local, leader);
  const Record reply = run_at_root(local, leader, [&] { return link->swap(Encoder{}.put(own_cards).bytes()); });
  const auto their_cards = Decoder{reply}.get<std::string>();
  for (const std::string_view card : tutti::split(their_cards, "\n")) engine::meet(card);
}

Ref<Group> remote_group(const Roster& roster, const Group& own) {
  std::vector<PeerId> members;
  for (const ProcessId id : roster) members.push_back(engine::peer_id(id));
  return derive_group(own, std::move(members));
}

}  // namespace

Ref<Comm> bridge(Comm& local, int leader, const std::function<LeaderLine()>& find_link) {
  const Roster own_roster = roster_of(*local.group);
  std::optional<LeaderLine> link;
  const Record agreement = run_at_root(local, leader, [&] {
    bind_to(link.emplace(find_link()).other());
    return swap_rosters(*link, own_roster);
  });
  Decoder agreed{agreement};
  const auto context = agreed.get<Context>();
  const auto remote_roster = agreed.get<Roster>();

  if (!is_own_job(own_roster) || !is_own_job(remote_roster)) introduce(local, leader, link);
  const Ref<Group> remote = remote_group(remote_roster, *local.group);
  if (const int shared = group_intersection(*local.group, *remote)->size(); shared > 0) {
    fail(ErrorClass::comm, "The two groups have {} processes in common. They must be disjoint.", shared);
  }
  return assemble(context, local.group, remote, &local);
}

LeaderLine link_leaders(PeerId remote_leader, Label label) {
  const PeerId self = engine::self();
  if (remote_leader == self) fail(ErrorClass::rank, "The remote leader is the local leader itself.");
  const bool first = engine::process_id(self) < engine::process_id(remote_leader);
  return {remote_leader, label.add(first ? self : remote_leader).add(first ? remote_leader : self), first};
}

Record run_at_root(Comm& comm, int root, const std::function<Record()>& work) {
  Record outcome;
  if (comm.rank == root) {
    try {
      outcome = Encoder{}.put(ErrorClass::success).put(work()).take();
    } catch (const Error& error) {
      outcome = Encoder{}.put(error.kind).put(error.detail).take();
    }
  }
  coll::bcast_resizing(comm, outcome, root);
  Decoder decoder{outcome};
  const auto kind = decoder.get<ErrorClass>();
  if (kind != ErrorClass::success) throw Error{kind, decoder.get<std::string>()};
  return decoder.get<Record>();
}

}  // namespace tutti::comm
