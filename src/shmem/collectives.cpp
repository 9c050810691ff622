#include <bit>
#include <cstring>

#include "coll/coll.hpp"
#include "coll/routines.hpp"
#include "shmem/entry.hpp"
#include "shmem/quiet.hpp"
#include "shmem/spacing.hpp"
#include "shmem/symmetric.hpp"

namespace tutti::shmem {
namespace {

// Gives the routine's result, which is nonzero for SHMEM_TEAM_INVALID.
template <class Body>
int on_team(call_site site, shmem_team_t handle, Count bytes_for_each, Body body) {
  return serve(site, [&] {
    const Team* team = find_team(handle);
    if (team && inspect::is_on()) [[unlikely]]
      inspect::collective(*team->comm, bytes_for_each);
    if (team) body(*team);
    return team ? 0 : -1;
  });
}

TypeId type_of(number_kind kind, int width) {
  using enum TypeId;
  constexpr TypeId kSigned[] = {mpi_int8_t, mpi_int16_t, mpi_int32_t, mpi_int64_t};
  constexpr TypeId kUnsigned[] = {mpi_uint8_t, mpi_uint16_t, mpi_uint32_t, mpi_uint64_t};
  if (kind == REAL) return width == 4 ? mpi_float : width == 8 ? mpi_double : mpi_long_double;
  if (kind == COMPLEX) return width == 8 ? mpi_c_float_complex : mpi_c_double_complex;
  return (kind == SIGNED ? kSigned : kUnsigned)[std::countr_zero(static_cast<unsigned>(width))];
}

OpId op_of(operation op) {
  using enum OpId;
  constexpr OpId kFromAdd[] = {mpi_sum, mpi_band, mpi_bor, mpi_bxor, mpi_prod, mpi_min, mpi_max};
  return kFromAdd[op - ADD];
}

coll::Blocks strided_blocks(const void* first, std::ptrdiff_t stride, std::size_t count, int width) {
  const Count size = size_of(count, width);
  if (stride == 1 || size == 0) return {first, size};
  reach_of(count, width, stride);
  const auto element = spaced_element(width, stride);
  return {Buffer::of(first, size / width, *element), size / width, *element};
}

void send_from_root(const Team& team, void* dest, const void* source, Count size, int root) {
  coll::bcast(*team.comm, Buffer::of(team.member(root) == team.comm->rank ? source : dest, size), root);
}

}  // namespace

void tutti_shmem_barrier(call_site site, shmem_team_t team) {
  serve(site, [&] {
    const Team* members = find_team(team);
    if (!members) return;
    finish_transfers_to_meet(*members->comm);
    coll::barrier(*members->comm);
  });
}

int tutti_shmem_sync(call_site site, shmem_team_t team) {
  return on_team(site, team, 0, [](const Team& members) { coll::barrier(*members.comm); });
}

int tutti_shmem_broadcast(call_site site, shmem_team_t team, void* dest, const void* source, size_t count, int width,
                          int root) {
  return on_team(site, team, static_cast<Count>(count * width), [&](const Team& members) {
    const Count size = size_of(count, width);
    send_from_root(members, dest, source, size, root);
    if (members.comm->rank == root && size != 0) std::memmove(dest, source, size);
  });
}

int tutti_shmem_broadcast_to_others(call_site site, shmem_team_t team, void* dest, const void* source, size_t count,
                                    int width, int root) {
  return on_team(site, team, static_cast<Count>(count * width),
                 [&](const Team& members) { send_from_root(members, dest, source, size_of(count, width), root); });
}

int tutti_shmem_collect(call_site site, shmem_team_t team, void* dest, const void* source, size_t count, int width) {
  return on_team(site, team, static_cast<Count>(count * width), [&](const Team& members) {
    const Count size = size_of(count, width);
    const std::vector<Count> sizes = coll::allgather_values(*members.comm, size);
    coll::allgather(*members.comm, Buffer::of(source, size), coll::Blocks::packed(dest, sizes));
  });
}

int tutti_shmem_fcollect(call_site site, shmem_team_t team, void* dest, const void* source, size_t count, int width) {
  return on_team(site, team, static_cast<Count>(count * width), [&](const Team& members) {
    const Count size = size_of(count, width);
    coll::allgather(*members.comm, Buffer::of(source, size), {dest, size});
  });
}

int tutti_shmem_alltoall(call_site site, shmem_team_t team, void* dest, const void* source, ptrdiff_t dest_stride,
                         ptrdiff_t source_stride, size_t count, int width) {
  return on_team(site, team, static_cast<Count>(count * width), [&](const Team& members) {
    coll::alltoall(*members.comm, strided_blocks(source, source_stride, count, width),
                   strided_blocks(dest, dest_stride, count, width));
  });
}

int tutti_shmem_reduce(call_site site, shmem_team_t team, operation op, void* dest, const void* source, size_t count,
                       int width, number_kind kind) {
  return on_team(site, team, static_cast<Count>(count * width), [&](const Team& members) {
    coll::allreduce(*members.comm, {source, dest, size_of(count, width) / width, &predefined_type(type_of(kind, width)),
                                    &predefined_op(op_of(op))});
  });
}

int tutti_shmem_scan(call_site site, shmem_team_t team, void* dest, const void* source, size_t count, int width,
                     number_kind kind, int is_inclusive) {
  return on_team(site, team, static_cast<Count>(count * width), [&](const Team& members) {
    const Count size = size_of(count, width);
    const coll::Reduction sum{source, dest, size / width, &predefined_type(type_of(kind, width)),
                              &predefined_op(OpId::mpi_sum)};
    coll::run(*members.comm, {is_inclusive ? coll::Kind::scan : coll::Kind::exscan, coll::Form::internal},
              [&](coll::Collective& call) { return is_inclusive ? coll::scan(call, sum) : coll::exscan(call, sum); });
    if (!is_inclusive && members.comm->rank == 0 && size > 0) std::memset(dest, 0, size);
  });
}

}  // namespace tutti::shmem
