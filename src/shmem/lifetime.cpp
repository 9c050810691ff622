#include <algorithm>
#include <array>
#include <cstdlib>

#include "coll/coll.hpp"
#include "comm/runtime.hpp"
#include "shmem/entry.hpp"
#include "shmem/environment.hpp"
#include "shmem/quiet.hpp"
#include "shmem/symmetric.hpp"
#include "tools/tools.hpp"

namespace tutti::shmem {
namespace {

constexpr std::array kThreadLevels{ThreadLevel::single, ThreadLevel::funneled, ThreadLevel::serialized,
                                   ThreadLevel::multiple};

int unmatched_inits = 0;
int provided_level = SHMEM_THREAD_SINGLE;

// The barrier is on a context of its own, so that it cannot match one that another PE still has to finish.
void stop() {
  if (!comm::is_forked_copy()) {
    quiet();
    coll::barrier(*comm::private_world());
    tools::finish_without_world(*comm::private_world());
  }
  unmatched_inits = symmetric.pe_count = 0;
  comm::leave();
}

// start_pes has no shmem_finalize, and many later programs leave it out. A PE that fails must not wait for the others.
void stop_at_exit(int status, void* /*argument*/) {
  if (unmatched_inits > 0 && status == 0 && !current_call) serve({"exit", nullptr}, stop);
}

void describe_zones() {
  for (const Zone& zone : symmetric.zones()) {
    const bool is_shared = zone.space->segment().card().shared_at != 0;
    debug_note(fmt::format("{}: {} bytes at {:#x}, in {} memory", &zone == &symmetric.heap() ? "heap" : "variables",
                           zone.size, zone.begin, is_shared ? "shared" : "private"));
  }
}

void set_up(const Ref<Comm>& world) {
  // The smallest heap that any PE wants, and the highest thread level.
  std::array<std::int64_t, 2> agreed{wanted_heap_size(), -provided_level};
  coll::allreduce(*world, agreed, OpId::mpi_min);
  // Blocks are padded, and all of the size asked for must be usable.
  constexpr Count kSpare = 1 << 20;
  make_symmetric_memory(world, round_up(agreed[0], kSpare) + kSpare);
  make_predefined_teams(*world, -agreed[1] == SHMEM_THREAD_MULTIPLE);
  on_exit(stop_at_exit, nullptr);
  if (world->rank == 0) print_greeting(agreed[0]);
  describe_zones();
  inspect::open_zones(*world);
}

}  // namespace

int tutti_shmem_init(call_site site, int requested, int* provided) {
  return serve(site, [&] {
    if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE) {
      fail(ErrorClass::arg, "The thread level is {}. Pass one of the SHMEM_THREAD_ constants.", requested);
    }
    if (unmatched_inits++ == 0) {
      provided_level = requested;
      tools::start();
      comm::enter(kThreadLevels[requested]);
      const Ref<Comm> world = comm::private_world();
      if (symmetric.zones().empty()) set_up(world);
      symmetric.pe_count = world->size();
    }
    if (provided) *provided = provided_level;
    return 0;
  });
}

void tutti_shmem_query_thread(call_site /*site*/, int* provided) { *provided = provided_level; }

void tutti_shmem_query_initialized(call_site /*site*/, int* initialized) { *initialized = unmatched_inits > 0; }

void tutti_shmem_finalize(call_site site) {
  if (unmatched_inits == 0) return;
  if (--unmatched_inits == 0) return serve(site, stop);
  tutti_shmem_barrier(site, SHMEM_TEAM_WORLD);
}

void tutti_shmem_global_exit(call_site site, int status) {
  serve(site, [&] { comm::end_job(status); });
}

void tutti_shmem_get_version(call_site /*site*/, int* major, int* minor) {
  *major = SHMEM_MAJOR_VERSION;
  *minor = SHMEM_MINOR_VERSION;
}

void tutti_shmem_get_name(call_site /*site*/, char* name) { std::ranges::copy(SHMEM_VENDOR_STRING, name); }

}  // namespace tutti::shmem
