#include "shmem/inspect.hpp"

#include "tools/check/operations.hpp"
#include "tools/check/races.hpp"
#include "tools/profile/recorder.hpp"

namespace tutti::shmem::inspect {
namespace {

namespace check = tools::check;

// No window's context is this large.
std::uint64_t region_of(const onesided::Space& space) {
  const auto zones = symmetric.zones();
  return ~static_cast<std::uint64_t>(std::ranges::find(zones, &space, &Zone::space) - zones.begin());
}

bool follows_races() { return check::follows_races(symmetric.heap().space->comm()); }

}  // namespace

void open_zones(Comm& world) {
  if (!follows_races()) return;
  check::start_clock();
  for (const Zone& zone : symmetric.zones()) {
    check::expose_region(region_of(*zone.space), reinterpret_cast<const void*>(zone.begin),
                         &zone == &symmetric.heap() ? "the symmetric heap" : "the program's variables");
  }
  check::synchronize(world);
}

void access(Remote at, Count size, Access what, const void* local, const Datatype* layout) {
  tools::record_access(PeerId{at.pe}, size, !what.writes);
  if (!check::is_following_buffers) return;
  const std::uint64_t region = region_of(at.space);
  if (what.fetches) at.space.flush_local(at.pe);
  if (follows_races()) {
    check::note_access(region, at.pe, onesided::Place{at.offset, size, layout}.at(0),
                       {.writes = what.writes,
                        .fetches = what.fetches && what.ends == BLOCKING,
                        .atomic_element = static_cast<std::uint32_t>(what.atomic_width)});
    if (what.fetches && what.ends == BLOCKING) check::complete_accesses(region, at.pe, check::Extent::fetches);
    if (what.fetches && what.ends == NBI && what.atomic_width != 0) check::note_blind_step();
  }
  if (!local) return;
  check::Operation& operation = check::begin_operation();
  operation.is_one_sided = true;
  const check::Data data{local, size, &predefined_type(TypeId::mpi_byte)};
  what.fetches ? operation.set_received(data) : operation.set_sent(data);
  if (what.ends == NBI) check::hold_origin(region, at.pe, operation.shared_from_this());
}

void delivery(int pe) {
  for (const Zone& zone : symmetric.zones())
    check::complete_accesses(region_of(*zone.space), pe, check::Extent::stores);
}

void quiet(int pe) {
  for (const Zone& zone : symmetric.zones()) {
    check::release_origins(region_of(*zone.space), pe);
    check::complete_accesses(region_of(*zone.space), pe, check::Extent::all);
  }
}

void collective(Comm& team, Count bytes_for_each) {
  tools::record_meeting(team, bytes_for_each);
  if (follows_races()) check::synchronize(team);
}

void unlock(Remote lock, int home) {
  if (follows_races()) check::release_lock(region_of(lock.space), home, lock.offset, check::Hold::exclusive);
}

void lock(Remote lock, int home) {
  if (follows_races()) check::acquire_lock(region_of(lock.space), home, lock.offset, check::Hold::exclusive);
}

void saw_memory() { check::note_blind_step(); }

}  // namespace tutti::shmem::inspect
