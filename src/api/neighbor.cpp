#include "api/neighbor.hpp"

#include "api/collective_arguments.hpp"

namespace tutti::api {
namespace {

using coll::Kind;

auto plan(Kind kind, const BufferArguments& send, const BufferArguments& receive, Comm& comm) {
  if (!comm.neighbors) {
    fail(ErrorClass::topology,
         "The communicator has no topology, and so no neighbours. Make one with MPI_Cart_create or "
         "MPI_Dist_graph_create_adjacent.");
  }
  const auto destinations = static_cast<int>(comm.neighbors->destinations.size());
  const bool sends_one_block = kind == Kind::neighbor_allgather || kind == Kind::neighbor_allgatherv;
  coll::Blocks from = send.blocks(comm, destinations, BufferArguments::kSend);
  if (sends_one_block) from = coll::Blocks::repeated(from[0]);
  coll::Blocks to = receive.blocks(comm, static_cast<int>(comm.neighbors->sources.size()), BufferArguments::kReceive);
  return Plan{comm, kind, [from = std::move(from), to = std::move(to)](coll::Collective& call) {
                return coll::neighbor_alltoall(call, from, to);
              }};
}

}  // namespace

void neighbor_allgather(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf, Count recvcount,
                        Datatype& recvtype, Comm& comm) {
  plan(Kind::neighbor_allgather, {sendbuf, sendcount, &sendtype}, {recvbuf, recvcount, &recvtype}, comm).run();
}

void ineighbor_allgather(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf, Count recvcount,
                         Datatype& recvtype, Comm& comm, Request*& request) {
  request =
      plan(Kind::neighbor_allgather, {sendbuf, sendcount, &sendtype}, {recvbuf, recvcount, &recvtype}, comm).start();
}

void neighbor_allgather_init(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf, Count recvcount,
                             Datatype& recvtype, Comm& comm, Info*, Request*& request) {
  request =
      plan(Kind::neighbor_allgather, {sendbuf, sendcount, &sendtype}, {recvbuf, recvcount, &recvtype}, comm).prepare();
}

void neighbor_allgatherv(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf, CountArray recvcounts,
                         CountArray displs, Datatype& recvtype, Comm& comm) {
  plan(Kind::neighbor_allgatherv, {sendbuf, sendcount, &sendtype}, {recvbuf, recvcounts, displs, &recvtype}, comm)
      .run();
}

void ineighbor_allgatherv(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf,
                          CountArray recvcounts, CountArray displs, Datatype& recvtype, Comm& comm, Request*& request) {
  request =
      plan(Kind::neighbor_allgatherv, {sendbuf, sendcount, &sendtype}, {recvbuf, recvcounts, displs, &recvtype}, comm)
          .start();
}

void neighbor_allgatherv_init(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf,
                              CountArray recvcounts, CountArray displs, Datatype& recvtype, Comm& comm, Info*,
                              Request*& request) {
  request =
      plan(Kind::neighbor_allgatherv, {sendbuf, sendcount, &sendtype}, {recvbuf, recvcounts, displs, &recvtype}, comm)
          .prepare();
}

void neighbor_alltoall(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf, Count recvcount,
                       Datatype& recvtype, Comm& comm) {
  plan(Kind::neighbor_alltoall, {sendbuf, sendcount, &sendtype}, {recvbuf, recvcount, &recvtype}, comm).run();
}

void ineighbor_alltoall(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf, Count recvcount,
                        Datatype& recvtype, Comm& comm, Request*& request) {
  request =
      plan(Kind::neighbor_alltoall, {sendbuf, sendcount, &sendtype}, {recvbuf, recvcount, &recvtype}, comm).start();
}

void neighbor_alltoall_init(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf, Count recvcount,
                            Datatype& recvtype, Comm& comm, Info*, Request*& request) {
  request =
      plan(Kind::neighbor_alltoall, {sendbuf, sendcount, &sendtype}, {recvbuf, recvcount, &recvtype}, comm).prepare();
}

void neighbor_alltoallv(const void* sendbuf, CountArray sendcounts, CountArray sdispls, Datatype& sendtype,
                        void* recvbuf, CountArray recvcounts, CountArray rdispls, Datatype& recvtype, Comm& comm) {
  plan(Kind::neighbor_alltoallv, {sendbuf, sendcounts, sdispls, &sendtype}, {recvbuf, recvcounts, rdispls, &recvtype},
       comm)
      .run();
}

void ineighbor_alltoallv(const void* sendbuf, CountArray sendcounts, CountArray sdispls, Datatype& sendtype,
                         void* recvbuf, CountArray recvcounts, CountArray rdispls, Datatype& recvtype, Comm& comm,
                         Request*& request) {
  request = plan(Kind::neighbor_alltoallv, {sendbuf, sendcounts, sdispls, &sendtype},
                 {recvbuf, recvcounts, rdispls, &recvtype}, comm)
                .start();
}

void neighbor_alltoallv_init(const void* sendbuf, CountArray sendcounts, CountArray sdispls, Datatype& sendtype,
                             void* recvbuf, CountArray recvcounts, CountArray rdispls, Datatype& recvtype, Comm& comm,
                             Info*, Request*& request) {
  request = plan(Kind::neighbor_alltoallv, {sendbuf, sendcounts, sdispls, &sendtype},
                 {recvbuf, recvcounts, rdispls, &recvtype}, comm)
                .prepare();
}

void neighbor_alltoallw(const void* sendbuf, CountArray sendcounts, CountArray sdispls, ObjectArray<Datatype> sendtypes,
                        void* recvbuf, CountArray recvcounts, CountArray rdispls, ObjectArray<Datatype> recvtypes,
                        Comm& comm) {
  plan(Kind::neighbor_alltoallw, {sendbuf, sendcounts, sdispls, sendtypes}, {recvbuf, recvcounts, rdispls, recvtypes},
       comm)
      .run();
}

void ineighbor_alltoallw(const void* sendbuf, CountArray sendcounts, CountArray sdispls,
                         ObjectArray<Datatype> sendtypes, void* recvbuf, CountArray recvcounts, CountArray rdispls,
                         ObjectArray<Datatype> recvtypes, Comm& comm, Request*& request) {
  request = plan(Kind::neighbor_alltoallw, {sendbuf, sendcounts, sdispls, sendtypes},
                 {recvbuf, recvcounts, rdispls, recvtypes}, comm)
                .start();
}

void neighbor_alltoallw_init(const void* sendbuf, CountArray sendcounts, CountArray sdispls,
                             ObjectArray<Datatype> sendtypes, void* recvbuf, CountArray recvcounts, CountArray rdispls,
                             ObjectArray<Datatype> recvtypes, Comm& comm, Info*, Request*& request) {
  request = plan(Kind::neighbor_alltoallw, {sendbuf, sendcounts, sdispls, sendtypes},
                 {recvbuf, recvcounts, rdispls, recvtypes}, comm)
                .prepare();
}

}  // namespace tutti::api
