#include "comm/world.hpp"

#include <pthread.h>

#include <atomic>

#include "bootstrap/bootstrap.hpp"
#include "coll/coll.hpp"
#include "comm/bonds.hpp"
#include "comm/contexts.hpp"
#include "comm/create.hpp"
#include "comm/dynamic.hpp"
#include "comm/environment.hpp"
#include "comm/recovery.hpp"
#include "comm/registry.hpp"
#include "comm/runtime.hpp"
#include "engine/abandoned.hpp"
#include "engine/peers.hpp"
#include "object/comm_details.hpp"
#include "p2p/buffered.hpp"

namespace tutti::comm {
namespace {

std::atomic<WorldState> state{WorldState::unborn};
ThreadLevel thread_level = ThreadLevel::single;
pthread_t main_thread;
Comm* world = nullptr;
Comm* self = nullptr;
Comm* closing = nullptr;
std::atomic<Comm*> parent{nullptr};

Comm* make_predefined(CommId id, Context context, const Ref<Group>& group, const char* name) {
  auto* comm = new Comm{Predefined{static_cast<HandleIndex>(id)}};
  comm->context = context;
  comm->group = comm->peers = group;
  comm->rank = group->rank_of(engine::self());
  comm->details->annotations.set_name(name);
  comm->details->annotations.set_errhandler(&initial_errhandler());
  register_comm(*comm);
  return comm;
}

void connect_to_parent(const std::string& port) {
  Ref<Comm> comm = connect(*world, 0, port, {});
  comm->details->annotations.set_name("MPI_COMM_PARENT");
  parent = comm.leak();
}

}  // namespace

WorldState world_state() { return state; }

void open_world(ThreadLevel level) {
  enter(level);
  thread_level = level;
  main_thread = pthread_self();
  world = make_predefined(CommId::mpi_comm_world, kWorldContext, make_world_group(), "MPI_COMM_WORLD");
  self = make_predefined(CommId::mpi_comm_self, kSelfContext, make_self_group(), "MPI_COMM_SELF");
  state = WorldState::running;
  if (const std::string& port = bootstrap::job().parent_port; !port.empty()) connect_to_parent(port);
}

void delete_world_attributes() {
  self->details->annotations.attributes.clear();
  world->details->annotations.attributes.clear();
}

Comm& closing_comm() {
  if (!closing) {
    closing = assemble(kFinalizeContext, world->group, {}, nullptr).leak();
    closing->details->annotations.set_name("MPI_COMM_WORLD");
  }
  return *closing;
}

void close_world(bool (*meet)(Comm& everyone, bool flag)) {
  if (!is_forked_copy()) {
    for (auto* slot : {&p2p::process_buffer(), &world->send_buffer, &self->send_buffer}) detach_any_buffer(*slot);
    // Within the job the barrier does this, and also lets a send go that nobody receives.
    engine::finish_abandoned_transfers([](const Comm& comm) { return !strangers_in(comm).empty(); });
    const bool may_lose_ranks = bootstrap::job().survives_faults;
    if (may_lose_ranks) part_from_survivors(closing_comm());
    const bool others_wait = !may_lose_ranks && meet(closing_comm(), has_bonds());
    take_leave();
    await_leave();
    if (others_wait) coll::barrier(closing_comm());
  }
  leave();
  world->free_handle();
  self->free_handle();
  state = WorldState::finalized;
}

ThreadLevel world_thread_level() { return thread_level; }

bool is_main_thread() { return pthread_equal(main_thread, pthread_self()) != 0; }

Comm* parent_comm() { return parent; }

void free_comm(Comm& comm) {
  comm.details->annotations.attributes.clear();
  detach_any_buffer(comm.send_buffer);
  if (parent == &comm) parent = nullptr;
  comm.free_handle();
}

}  // namespace tutti::comm
