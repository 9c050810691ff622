#include "api/collective.hpp"

#include "api/collective_arguments.hpp"
#include "api/routes.hpp"

namespace tutti::api {
namespace {

using coll::Blocks;
using coll::Collective;
using coll::Kind;

constexpr auto& kSend = BufferArguments::kSend;
constexpr auto& kReceive = BufferArguments::kReceive;

auto plan_barrier(Comm& comm) {
  return Plan{comm, Kind::barrier, [](Collective& call) { return coll::barrier(call); }};
}

auto plan_bcast(void* buffer, Count count, Datatype& type, int root, Comm& comm) {
  check_root(comm, root);
  if (root != kProcNull) {
    refuse_in_place(buffer, "buffer");
    check_buffer(buffer, count, type, "buffer");
  }
  return Plan{comm, Kind::bcast, root, [buffer, count, type = Ref{&type}, root](Collective& call) {
                return coll::bcast(call, buffer_on(call.comm, buffer, count, *type), root);
              }};
}

// The buffers of a gather or scatter: one block at each member, and all blocks at the root.
struct Fan {
  Fan(const Comm& comm, Role role, const BufferArguments& own_block, const BufferArguments::Names& own_names,
      const BufferArguments& all_blocks, const BufferArguments::Names& all_names) {
    if (role.is_root) all = all_blocks.blocks(comm, comm.peers->size(), all_names);
    if (!role.is_member) return;
    const bool in_place = role.is_root && works_in_place(comm, own_block.base, own_names.buffer);
    own = in_place ? Blocks::repeated(all[comm.rank]) : own_block.single(comm, own_names);
    if (role.is_root && !in_place && !comm.is_inter()) check_alias(own[0], all[comm.rank]);
  }

  Blocks own;
  Blocks all;
};

auto plan_gather(Kind kind, const BufferArguments& send, const BufferArguments& receive, int root, Comm& comm) {
  Fan fan{comm, check_root(comm, root), send, kSend, receive, kReceive};
  return Plan{comm, kind, root, [kind, fan = std::move(fan), root](Collective& call) {
                return (kind == Kind::gather ? coll::gather : coll::gatherv)(call, fan.own[0], fan.all, root);
              }};
}

auto plan_scatter(Kind kind, const BufferArguments& send, const BufferArguments& receive, int root, Comm& comm) {
  Fan fan{comm, check_root(comm, root), receive, kReceive, send, kSend};
  return Plan{comm, kind, root, [kind, fan = std::move(fan), root](Collective& call) {
                return (kind == Kind::scatter ? coll::scatter : coll::scatterv)(call, fan.all, fan.own[0], root);
              }};
}

auto plan_allgather(Kind kind, const BufferArguments& send, const BufferArguments& receive, Comm& comm) {
  Fan fan{comm, {.is_root = true, .is_member = true}, send, kSend, receive, kReceive};
  return Plan{comm, kind,
              [fan = std::move(fan)](Collective& call) { return coll::allgather(call, fan.own[0], fan.all); }};
}

auto plan_alltoall(Kind kind, const BufferArguments& send, const BufferArguments& receive, Comm& comm) {
  bool in_place = works_in_place(comm, send.base, "sendbuf");
  Blocks from = in_place ? Blocks{} : send.blocks(comm, comm.peers->size(), kSend);
  Blocks to = receive.blocks(comm, comm.peers->size(), kReceive);
  // With displacements, the other blocks may well lie apart.
  if (!in_place && !comm.is_inter()) in_place = check_alias(from[comm.rank], to[comm.rank]) && kind == Kind::alltoall;
  return Plan{comm, kind, [kind, in_place, from = std::move(from), to = std::move(to)](Collective& call) {
                return (kind == Kind::alltoall ? coll::alltoall : coll::alltoallv)(call, in_place ? to : from, to);
              }};
}

}  // namespace

void barrier(Comm& comm) { plan_barrier(comm).run(); }

void ibarrier(Comm& comm, Request*& request) { request = plan_barrier(comm).start(); }

void barrier_init(Comm& comm, Info*, Request*& request) { request = plan_barrier(comm).prepare(); }

[[gnu::flatten]] void bcast(void* buffer, Count count, Datatype& datatype, int root, Comm& comm) {
  plan_bcast(buffer, count, datatype, root, comm).run();
}

void ibcast(void* buffer, Count count, Datatype& datatype, int root, Comm& comm, Request*& request) {
  request = plan_bcast(buffer, count, datatype, root, comm).start();
}

void bcast_init(void* buffer, Count count, Datatype& datatype, int root, Comm& comm, Info*, Request*& request) {
  request = plan_bcast(buffer, count, datatype, root, comm).prepare();
}

[[gnu::flatten]] void gather(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
                             Datatype* recvtype, int root, Comm& comm) {
  plan_gather(Kind::gather, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root, comm).run();
}

void igather(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
             Datatype* recvtype, int root, Comm& comm, Request*& request) {
  request =
      plan_gather(Kind::gather, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root, comm).start();
}

void gather_init(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
                 Datatype* recvtype, int root, Comm& comm, Info*, Request*& request) {
  request =
      plan_gather(Kind::gather, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root, comm).prepare();
}

void gatherv(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, CountArray recvcounts,
             CountArray displs, Datatype* recvtype, int root, Comm& comm) {
  plan_gather(Kind::gatherv, {sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype}, root, comm).run();
}

void igatherv(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, CountArray recvcounts,
              CountArray displs, Datatype* recvtype, int root, Comm& comm, Request*& request) {
  request =
      plan_gather(Kind::gatherv, {sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype}, root, comm)
          .start();
}

void gatherv_init(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, CountArray recvcounts,
                  CountArray displs, Datatype* recvtype, int root, Comm& comm, Info*, Request*& request) {
  request =
      plan_gather(Kind::gatherv, {sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype}, root, comm)
          .prepare();
}

[[gnu::flatten]] void scatter(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
                              Datatype* recvtype, int root, Comm& comm) {
  plan_scatter(Kind::scatter, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root, comm).run();
}

void iscatter(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
              Datatype* recvtype, int root, Comm& comm, Request*& request) {
  request =
      plan_scatter(Kind::scatter, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root, comm).start();
}

void scatter_init(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
                  Datatype* recvtype, int root, Comm& comm, Info*, Request*& request) {
  request =
      plan_scatter(Kind::scatter, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root, comm).prepare();
}

void scatterv(const void* sendbuf, CountArray sendcounts, CountArray displs, Datatype* sendtype, void* recvbuf,
              Count recvcount, Datatype* recvtype, int root, Comm& comm) {
  plan_scatter(Kind::scatterv, {sendbuf, sendcounts, displs, sendtype}, {recvbuf, recvcount, recvtype}, root, comm)
      .run();
}

void iscatterv(const void* sendbuf, CountArray sendcounts, CountArray displs, Datatype* sendtype, void* recvbuf,
               Count recvcount, Datatype* recvtype, int root, Comm& comm, Request*& request) {
  request =
      plan_scatter(Kind::scatterv, {sendbuf, sendcounts, displs, sendtype}, {recvbuf, recvcount, recvtype}, root, comm)
          .start();
}

void scatterv_init(const void* sendbuf, CountArray sendcounts, CountArray displs, Datatype* sendtype, void* recvbuf,
                   Count recvcount, Datatype* recvtype, int root, Comm& comm, Info*, Request*& request) {
  request =
      plan_scatter(Kind::scatterv, {sendbuf, sendcounts, displs, sendtype}, {recvbuf, recvcount, recvtype}, root, comm)
          .prepare();
}

[[gnu::flatten]] void allgather(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf,
                                Count recvcount, Datatype& recvtype, Comm& comm) {
  plan_allgather(Kind::allgather, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, &recvtype}, comm).run();
}

void iallgather(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
                Datatype& recvtype, Comm& comm, Request*& request) {
  request =
      plan_allgather(Kind::allgather, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, &recvtype}, comm).start();
}

void allgather_init(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
                    Datatype& recvtype, Comm& comm, Info*, Request*& request) {
  request =
      plan_allgather(Kind::allgather, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, &recvtype}, comm).prepare();
}

void allgatherv(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, CountArray recvcounts,
                CountArray displs, Datatype& recvtype, Comm& comm) {
  plan_allgather(Kind::allgatherv, {sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, &recvtype}, comm)
      .run();
}

void iallgatherv(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, CountArray recvcounts,
                 CountArray displs, Datatype& recvtype, Comm& comm, Request*& request) {
  request =
      plan_allgather(Kind::allgatherv, {sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, &recvtype}, comm)
          .start();
}

void allgatherv_init(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, CountArray recvcounts,
                     CountArray displs, Datatype& recvtype, Comm& comm, Info*, Request*& request) {
  request =
      plan_allgather(Kind::allgatherv, {sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, &recvtype}, comm)
          .prepare();
}

[[gnu::flatten]] void alltoall(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
                               Datatype& recvtype, Comm& comm) {
  plan_alltoall(Kind::alltoall, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, &recvtype}, comm).run();
}

void ialltoall(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
               Datatype& recvtype, Comm& comm, Request*& request) {
  request =
      plan_alltoall(Kind::alltoall, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, &recvtype}, comm).start();
}

void alltoall_init(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
                   Datatype& recvtype, Comm& comm, Info*, Request*& request) {
  request =
      plan_alltoall(Kind::alltoall, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, &recvtype}, comm).prepare();
}

void alltoallv(const void* sendbuf, CountArray sendcounts, CountArray sdispls, Datatype* sendtype, void* recvbuf,
               CountArray recvcounts, CountArray rdispls, Datatype& recvtype, Comm& comm) {
  plan_alltoall(Kind::alltoallv, {sendbuf, sendcounts, sdispls, sendtype}, {recvbuf, recvcounts, rdispls, &recvtype},
                comm)
      .run();
}

void ialltoallv(const void* sendbuf, CountArray sendcounts, CountArray sdispls, Datatype* sendtype, void* recvbuf,
                CountArray recvcounts, CountArray rdispls, Datatype& recvtype, Comm& comm, Request*& request) {
  request = plan_alltoall(Kind::alltoallv, {sendbuf, sendcounts, sdispls, sendtype},
                          {recvbuf, recvcounts, rdispls, &recvtype}, comm)
                .start();
}

void alltoallv_init(const void* sendbuf, CountArray sendcounts, CountArray sdispls, Datatype* sendtype, void* recvbuf,
                    CountArray recvcounts, CountArray rdispls, Datatype& recvtype, Comm& comm, Info*,
                    Request*& request) {
  request = plan_alltoall(Kind::alltoallv, {sendbuf, sendcounts, sdispls, sendtype},
                          {recvbuf, recvcounts, rdispls, &recvtype}, comm)
                .prepare();
}

void alltoallw(const void* sendbuf, CountArray sendcounts, CountArray sdispls, ObjectArray<Datatype> sendtypes,
               void* recvbuf, CountArray recvcounts, CountArray rdispls, ObjectArray<Datatype> recvtypes, Comm& comm) {
  plan_alltoall(Kind::alltoallw, {sendbuf, sendcounts, sdispls, sendtypes}, {recvbuf, recvcounts, rdispls, recvtypes},
                comm)
      .run();
}

void ialltoallw(const void* sendbuf, CountArray sendcounts, CountArray sdispls, ObjectArray<Datatype> sendtypes,
                void* recvbuf, CountArray recvcounts, CountArray rdispls, ObjectArray<Datatype> recvtypes, Comm& comm,
                Request*& request) {
  request = plan_alltoall(Kind::alltoallw, {sendbuf, sendcounts, sdispls, sendtypes},
                          {recvbuf, recvcounts, rdispls, recvtypes}, comm)
                .start();
}

void alltoallw_init(const void* sendbuf, CountArray sendcounts, CountArray sdispls, ObjectArray<Datatype> sendtypes,
                    void* recvbuf, CountArray recvcounts, CountArray rdispls, ObjectArray<Datatype> recvtypes,
                    Comm& comm, Info*, Request*& request) {
  request = plan_alltoall(Kind::alltoallw, {sendbuf, sendcounts, sdispls, sendtypes},
                          {recvbuf, recvcounts, rdispls, recvtypes}, comm)
                .prepare();
}

}  // namespace tutti::api
