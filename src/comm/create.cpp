#include "comm/create.hpp"

#include <algorithm>
#include <vector>

#include "coll/coll.hpp"
#include "coll/colors.hpp"
#include "coll/routines.hpp"
#include "comm/registry.hpp"
#include "engine/peers.hpp"
#include "object/comm_details.hpp"
#include "object/group_algebra.hpp"
#include "p2p/p2p.hpp"

namespace tutti::comm {
namespace {

// All of a communicator but its context.
Ref<Comm> outline(Ref<Group> group, Ref<Group> remote, const Comm* parent) {
  Ref<Comm> comm = make_ref<Comm>();
  comm->rank = group->rank_of(engine::self());
  comm->peers = remote ? std::move(remote) : group;
  comm->group = std::move(group);
  if (parent) comm->details->annotations.set_errhandler(parent->details->annotations.errhandler());
  return comm;
}

void copy_topology_and_attributes(const Comm& parent, Comm& copy) {
  copy.neighbors = parent.neighbors;
  copy.details->topology = parent.details->topology;
  parent.details->annotations.attributes.copy_to(copy.details->annotations.attributes);
}

// Between two groups the context goes from the first one's leader to the second, and from its leader back.
coll::Routine share_context(coll::Collective& call, Context& context) {
  const Comm& parent = call.comm;
  const Buffer data = Buffer::of(bytes_of(context));
  const bool first = !parent.is_inter() || comes_first(*parent.group, *parent.peers);
  if (first && parent.rank == 0) context = fresh_context();
  if (parent.is_inter()) {
    const int own_root = parent.rank == 0 ? kRoot : kProcNull;
    co_await coll::bcast(call, data, first ? own_root : 0);
    co_await coll::bcast(call, data, first ? 0 : own_root);
  } else {
    co_await coll::bcast(call, data, 0);
  }
  call.check();
}

coll::Routine share_context_and_activate(coll::Collective& call, Comm& comm) {
  Context context;
  co_await share_context(call, context);
  activate(comm, context);
}

Request& start_activating(Comm& parent, const Ref<Comm>& comm) {
  return coll::start(parent, {coll::Kind::composite, coll::Form::nonblocking},
                     [comm](coll::Collective& call) { return share_context_and_activate(call, *comm); });
}

using coll::Choice;

struct Part {
  Ref<Group> group;  // null if nobody has the color
  Context context;
};

Part part_with_color(const Group& whole, const std::vector<Choice>& choices, std::int64_t color) {
  std::vector<PeerId> members;  // at first their old ranks, to save an allocation
  members.reserve(choices.size());
  for (int rank = 0; rank < whole.size(); ++rank) {
    if (choices[rank].color == color) members.push_back(PeerId{rank});
  }
  if (members.empty()) return {};
  std::sort(members.begin(), members.end(), [&](PeerId a, PeerId b) {
    return std::pair{choices[to_int(a)].key, a} < std::pair{choices[to_int(b)].key, b};
  });
  const Context context = choices[to_int(members[0])].context;
  for (PeerId& member : members) member = whole.peer(to_int(member));
  return {derive_group(whole, std::move(members)), context};
}

}  // namespace

Ref<Comm> outline_copy(const Comm& parent) {
  return outline(parent.group, parent.is_inter() ? parent.peers : nullptr, &parent);
}

void activate(Comm& comm, Context context) {
  comm.context = context;
  if (comm.is_inter()) {
    comm.local = assemble(local_context(context, comes_first(*comm.group, *comm.peers)), comm.group, {}, nullptr);
  }
  register_comm(comm);
}

Ref<Comm> assemble(Context context, Ref<Group> group, Ref<Group> remote, const Comm* parent) {
  Ref<Comm> comm = outline(std::move(group), std::move(remote), parent);
  activate(*comm, context);
  return comm;
}

Ref<Comm> assemble_temporary(Context context, Ref<Group> group, Ref<Group> remote) {
  Ref<Comm> comm = outline(std::move(group), std::move(remote), nullptr);
  comm->context = context;
  return comm;
}

Context agree_on_context(Comm& parent) {
  Context context;
  coll::run(parent, {coll::Kind::composite, coll::Form::internal},
            [&](coll::Collective& call) { return share_context(call, context); });
  return context;
}

Ref<Comm> private_duplicate(Comm& parent) {
  Ref<Comm> copy = outline_copy(parent);
  activate(*copy, agree_on_context(parent));
  return copy;
}

Ref<Comm> duplicate(Comm& parent) {
  Ref<Comm> copy = private_duplicate(parent);
  copy_topology_and_attributes(parent, *copy);
  return copy;
}

Request& start_duplicate(Comm& parent, Ref<Comm>& result) {
  result = outline_copy(parent);
  copy_topology_and_attributes(parent, *result);
  return start_activating(parent, result);
}

Ref<Comm> split(Comm& parent, std::int64_t color, int key) {
  const Choice mine{color, key, fresh_context()};
  // Among fewer ranks, gathering every choice takes fewer steps and little memory.
  constexpr int kManyRanks = 64;
  if (!parent.is_inter() && parent.size() >= kManyRanks && coll::State::of(parent).placement.hosts) {
    coll::Alike alike;
    coll::run(parent, {coll::Kind::composite, coll::Form::internal},
              [&](coll::Collective& call) { return coll::find_alike(call, mine, alike); });
    if (!alike.ranks.runs.empty())
      return color == kUndefined ? nullptr
                                 : assemble(alike.context, derive_group(*parent.group, alike.ranks), {}, &parent);
  }
  const auto own_choices = coll::allgather_values(parent.is_inter() ? *parent.local : parent, mine);
  const auto remote_choices = parent.is_inter() ? coll::allgather_values(parent, mine) : std::vector<Choice>{};
  if (color == kUndefined) return {};

  Part own = part_with_color(*parent.group, own_choices, color);
  if (!parent.is_inter()) return assemble(own.context, std::move(own.group), {}, &parent);
  const Part remote = part_with_color(*parent.peers, remote_choices, color);
  if (!remote.group) return {};
  const Context context = comes_first(*own.group, *remote.group) ? own.context : remote.context;
  return assemble(context, own.group, remote.group, &parent);
}

Ref<Comm> create(Comm& parent, Group& group) {
  const int rank = group.rank_of(engine::self());
  if (rank == kUndefined) return split(parent, kUndefined, 0);
  // Ranks of an intracommunicator may pass disjoint groups, which their first members tell apart.
  const int color = parent.is_inter() ? 0 : parent.group->rank_of(group.peer(0));
  Ref<Comm> comm = split(parent, color, rank);
  if (comm && compare(*comm->group, group) != Likeness::identical) {
    fail(ErrorClass::group, "The members of the group did not all pass that same group, in the same order.");
  }
  return comm;
}

Ref<Comm> merge(Comm& inter, bool high) {
  const int root = inter.rank == 0 ? kRoot : kProcNull;
  const bool first = comes_first(*inter.group, *inter.peers);
  const bool first_is_high = coll::bcast_value(inter, high, first ? root : 0);
  const bool second_is_high = coll::bcast_value(inter, high, first ? 0 : root);
  const bool goes_low = first_is_high == second_is_high ? first : !high;

  std::vector<PeerId> members = members_of(goes_low ? *inter.group : *inter.peers);
  for (const PeerId peer : members_of(goes_low ? *inter.peers : *inter.group)) members.push_back(peer);
  return assemble(agree_on_context(inter), derive_group(*inter.group, std::move(members)), {}, &inter);
}

Ref<Comm> create_from_group(Group& group, Label label, const Comm* parent) {
  if (group.rank_of(engine::self()) == kUndefined) return {};
  for (int rank = 0; rank < group.size(); ++rank) label.add(group.peer(rank));
  const Ref<Comm> meeting = assemble_temporary(label.context(), &group);
  Ref<Comm> comm = outline(&group, {}, parent);
  p2p::settle(start_activating(*meeting, comm));
  return comm;
}

bool comes_first(const Group& group, const Group& other) {
  return engine::process_id(group.peer(0)) < engine::process_id(other.peer(0));
}

}  // namespace tutti::comm
