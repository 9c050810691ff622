// Each collective as blocks that flow between ranks.
#include <algorithm>
#include <numeric>

#include "api/inspect.hpp"
#include "coll/arguments.hpp"
#include "coll/coll.hpp"
#include "tools/check/collectives.hpp"
#include "tools/check/findings.hpp"
#include "tools/profile/recorder.hpp"
#include "tools/replay/choices.hpp"

namespace tutti::api::inspect {
namespace {

using tools::check::Data;
using tools::check::Flow;
using tools::check::Side;

void show(const tools::check::CollectiveCall& call) {
  tools::record_collective(call);
  if (tools::check::is_following_buffers) tools::check::check_collective(call);
  if (tools::replay::synchronizes(call.comm) && tools::check::may_synchronize(call)) coll::barrier(call.comm);
}

Side same_block(const void* base, Count count, const Datatype* type) {
  if (base == kInPlace) return {};
  return {Side::Shape::repeated, [=](int /*index*/) { return Data{base, count, type}; }};
}

Side equal_blocks(const void* base, Count count, const Datatype* type) {
  if (base == kInPlace) return {};
  return {Side::Shape::uniform, [=](int index) {
            return type ? Data{coll::Blocks::displaced(base, index * count * type->extent()), count, type} : Data{};
          }};
}

Side listed_blocks(const void* base, CountArray counts, CountArray displacements, const Datatype* type) {
  if (base == kInPlace) return {};
  return {Side::Shape::listed, [=](int index) {
            if (!type || counts.is_null() || displacements.is_null()) return Data{};
            return Data{coll::Blocks::displaced(base, displacements[index] * type->extent()), counts[index], type};
          }};
}

Side typed_blocks(const void* base, CountArray counts, CountArray offsets, ObjectArray<Datatype> types) {
  if (base == kInPlace) return {};
  return {Side::Shape::listed, [=](int index) {
            if (types.is_null() || counts.is_null() || offsets.is_null()) return Data{};
            return Data{coll::Blocks::displaced(base, offsets[index]), counts[index], types[index]};
          }};
}

// For a call whose other side is listed, also on ranks where that side is not significant.
Side listed_block(const void* base, Count count, const Datatype* type) {
  Side side = same_block(base, count, type);
  side.shape = Side::Shape::repeated_unlike_others;
  return side;
}

}  // namespace

void barrier(Comm& comm) { show({comm, Flow::none}); }

void bcast(void* buffer, Count count, Datatype& type, int root, Comm& comm) {
  const Side block = same_block(buffer, count, &type);
  const bool is_root = root == (comm.is_inter() ? kRoot : comm.rank);
  show({comm, Flow::from_root, block, is_root ? Side{} : block, root});
}

void gather(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
            Datatype* recvtype, int root, Comm& comm) {
  show({comm, Flow::to_root, same_block(sendbuf, sendcount, sendtype), equal_blocks(recvbuf, recvcount, recvtype),
        root});
}

void gatherv(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, CountArray recvcounts,
             CountArray displs, Datatype* recvtype, int root, Comm& comm) {
  show({comm, Flow::to_root, listed_block(sendbuf, sendcount, sendtype),
        listed_blocks(recvbuf, recvcounts, displs, recvtype), root});
}

void scatter(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
             Datatype* recvtype, int root, Comm& comm) {
  show({comm, Flow::from_root, equal_blocks(sendbuf, sendcount, sendtype), same_block(recvbuf, recvcount, recvtype),
        root});
}

void scatterv(const void* sendbuf, CountArray sendcounts, CountArray displs, Datatype* sendtype, void* recvbuf,
              Count recvcount, Datatype* recvtype, int root, Comm& comm) {
  show({comm, Flow::from_root, listed_blocks(sendbuf, sendcounts, displs, sendtype),
        listed_block(recvbuf, recvcount, recvtype), root});
}

void allgather(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
               Datatype& recvtype, Comm& comm) {
  show({comm, Flow::all, same_block(sendbuf, sendcount, sendtype), equal_blocks(recvbuf, recvcount, &recvtype)});
}

void allgatherv(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, CountArray recvcounts,
                CountArray displs, Datatype& recvtype, Comm& comm) {
  const Side all = listed_blocks(recvbuf, recvcounts, displs, &recvtype);
  const Data own =
      sendbuf == kInPlace && all.block && !comm.is_inter() ? all.block(comm.rank) : Data{sendbuf, sendcount, sendtype};
  show({comm, Flow::all, listed_block(own.base, own.count, own.type), all});
}

void alltoall(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
              Datatype& recvtype, Comm& comm) {
  show({comm, Flow::all, equal_blocks(sendbuf, sendcount, sendtype), equal_blocks(recvbuf, recvcount, &recvtype)});
}

void alltoallv(const void* sendbuf, CountArray sendcounts, CountArray sdispls, Datatype* sendtype, void* recvbuf,
               CountArray recvcounts, CountArray rdispls, Datatype& recvtype, Comm& comm) {
  const Side in = listed_blocks(recvbuf, recvcounts, rdispls, &recvtype);
  show({comm, Flow::all, sendbuf == kInPlace ? in : listed_blocks(sendbuf, sendcounts, sdispls, sendtype), in});
}

void alltoallw(const void* sendbuf, CountArray sendcounts, CountArray sdispls, ObjectArray<Datatype> sendtypes,
               void* recvbuf, CountArray recvcounts, CountArray rdispls, ObjectArray<Datatype> recvtypes, Comm& comm) {
  const Side in = typed_blocks(recvbuf, recvcounts, rdispls, recvtypes);
  show({comm, Flow::all, sendbuf == kInPlace ? in : typed_blocks(sendbuf, sendcounts, sdispls, sendtypes), in});
}

void reduce(const void* sendbuf, void* recvbuf, Count count, Datatype& type, Op& op, int root, Comm& comm) {
  show({comm, Flow::to_root, same_block(sendbuf, count, &type), same_block(recvbuf, count, &type), root, &op});
}

void allreduce(const void* sendbuf, void* recvbuf, Count count, Datatype& type, Op& op, Comm& comm) {
  show({comm, Flow::all, same_block(sendbuf, count, &type), same_block(recvbuf, count, &type), kUndefined, &op});
}

void scan(const void* sendbuf, void* recvbuf, Count count, Datatype& type, Op& op, Comm& comm) {
  allreduce(sendbuf, recvbuf, count, type, op, comm);
}

void exscan(const void* sendbuf, void* recvbuf, Count count, Datatype& type, Op& op, Comm& comm) {
  // Rank 0 gets no result.
  allreduce(sendbuf, comm.rank == 0 && sendbuf != kInPlace ? kInPlace : recvbuf, count, type, op, comm);
}

// On an intercommunicator these two cut the result by the receiving group's counts, which the other group lacks.
void reduce_scatter(const void* sendbuf, void* recvbuf, CountArray recvcounts, Datatype& type, Op& op, Comm& comm) {
  if (comm.is_inter() || recvcounts.is_null()) return barrier(comm);
  std::vector<Count> counts(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) counts[rank] = recvcounts[rank];
  std::vector<Count> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), Count{0});
  show({comm, Flow::all,
        listed_blocks(sendbuf == kInPlace ? recvbuf : sendbuf, recvcounts, CountArray{starts.data()}, &type),
        listed_block(recvbuf, counts[comm.rank], &type), kUndefined, &op});
}

void reduce_scatter_block(const void* sendbuf, void* recvbuf, Count recvcount, Datatype& type, Op& op, Comm& comm) {
  if (comm.is_inter()) return barrier(comm);
  show({comm, Flow::all, equal_blocks(sendbuf, recvcount, &type), same_block(recvbuf, recvcount, &type), kUndefined,
        &op});
}

void neighbor_allgather(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf, Count recvcount,
                        Datatype& recvtype, Comm& comm) {
  show({comm, Flow::neighbors, same_block(sendbuf, sendcount, &sendtype), equal_blocks(recvbuf, recvcount, &recvtype)});
}

void neighbor_allgatherv(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf, CountArray recvcounts,
                         CountArray displs, Datatype& recvtype, Comm& comm) {
  show({comm, Flow::neighbors, same_block(sendbuf, sendcount, &sendtype),
        listed_blocks(recvbuf, recvcounts, displs, &recvtype)});
}

void neighbor_alltoall(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf, Count recvcount,
                       Datatype& recvtype, Comm& comm) {
  show({comm, Flow::neighbors, equal_blocks(sendbuf, sendcount, &sendtype),
        equal_blocks(recvbuf, recvcount, &recvtype)});
}

void neighbor_alltoallv(const void* sendbuf, CountArray sendcounts, CountArray sdispls, Datatype& sendtype,
                        void* recvbuf, CountArray recvcounts, CountArray rdispls, Datatype& recvtype, Comm& comm) {
  show({comm, Flow::neighbors, listed_blocks(sendbuf, sendcounts, sdispls, &sendtype),
        listed_blocks(recvbuf, recvcounts, rdispls, &recvtype)});
}

void neighbor_alltoallw(const void* sendbuf, CountArray sendcounts, CountArray sdispls, ObjectArray<Datatype> sendtypes,
                        void* recvbuf, CountArray recvcounts, CountArray rdispls, ObjectArray<Datatype> recvtypes,
                        Comm& comm) {
  show({comm, Flow::neighbors, typed_blocks(sendbuf, sendcounts, sdispls, sendtypes),
        typed_blocks(recvbuf, recvcounts, rdispls, recvtypes)});
}

}  // namespace tutti::api::inspect
