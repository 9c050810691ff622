#include "api/reduction.hpp"

#include <numeric>

#include "api/collective_arguments.hpp"
#include "api/routes.hpp"

namespace tutti::api {
namespace {

using coll::Collective;
using coll::Kind;
using coll::Reduction;

// `given` and `got` are the counts in this rank's two buffers. MPI_IN_PLACE is replaced by the receive buffer.
void check(const Comm& comm, Reduction& reduction, Count given, Count got) {
  const Datatype& type = *reduction.type;
  if (!reduction.kernel || reduction.op->is_one_sided_only()) check_reduction(*reduction.op, type);
  if (given > 0 && works_in_place(comm, reduction.in, "sendbuf")) {
    reduction.in = reduction.out;
    got = given;
  } else {
    check_buffer(reduction.in, given, type, "sendbuf");
    if (reduction.in == reduction.out && reduction.in && given > 0 && got > 0) [[unlikely]]
      refuse_alias();
  }
  if (got > 0) refuse_in_place(reduction.out, "recvbuf");
  check_buffer(reduction.out, got, type, "recvbuf");
  if (device::is_ruled_out()) [[likely]]
    return;
  reduction.out_kind = buffer_on(comm, reduction.out, got, type).kind;
  const bool is_one = reduction.in == reduction.out && got > 0;
  reduction.in_kind = is_one ? reduction.out_kind : buffer_on(comm, reduction.in, given, type).kind;
}

auto plan_reduce(Reduction reduction, int root, Comm& comm) {
  const Role role = check_root(comm, root);
  if (role.is_member && !role.is_root && reduction.count > 0) refuse_in_place(reduction.in, "sendbuf");
  // The root's companions in an intercommunicator take no part, so their datatype need not suit the operation.
  if (root != kProcNull)
    check(comm, reduction, role.is_member ? reduction.count : 0, role.is_root ? reduction.count : 0);
  const bool is_users = !reduction.kernel;
  return Plan{
      comm, Kind::reduce, root,
      [reduction = std::move(reduction), root](Collective& call) { return coll::reduce(call, reduction, root); },
      is_users};
}

auto plan_allreduce(Reduction reduction, Comm& comm) {
  check(comm, reduction, reduction.count, reduction.count);
  const bool is_users = !reduction.kernel;
  return Plan{comm, Kind::allreduce,
              [reduction = std::move(reduction)](Collective& call) { return coll::allreduce(call, reduction); },
              is_users};
}

auto plan_scan(Kind kind, Reduction reduction, Comm& comm) {
  if (comm.is_inter()) fail(ErrorClass::comm, "A scan is not defined on an intercommunicator.");
  // Rank 0 of an exclusive scan writes nothing, but must not be left alone in the call when the others are refused.
  if (reduction.in == reduction.out && reduction.in && reduction.count > 0) refuse_alias();
  check(comm, reduction, reduction.count, kind == Kind::exscan && comm.rank == 0 ? 0 : reduction.count);
  const bool is_users = !reduction.kernel;
  return Plan{comm, kind,
              [kind, reduction = std::move(reduction)](Collective& call) {
                return (kind == Kind::scan ? coll::scan : coll::exscan)(call, reduction);
              },
              is_users};
}

auto plan_reduce_scatter(Kind kind, Reduction reduction, std::vector<Count> counts, Comm& comm) {
  reduction.count = std::accumulate(counts.begin(), counts.end(), Count{0});
  check(comm, reduction, reduction.count, counts[comm.rank]);
  const bool is_users = !reduction.kernel;
  return Plan{comm, kind,
              [reduction = std::move(reduction), counts = std::move(counts)](Collective& call) {
                return coll::reduce_scatter(call, reduction, counts);
              },
              is_users};
}

auto plan_reduce_scatter(Reduction reduction, CountArray recvcounts, Comm& comm) {
  if (recvcounts.is_null()) fail_null_pointer("recvcounts");
  std::vector<Count> counts(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) counts[rank] = non_negative(recvcounts[rank], "recvcounts[]");
  return plan_reduce_scatter(Kind::reduce_scatter, std::move(reduction), std::move(counts), comm);
}

auto plan_reduce_scatter_block(Reduction block, Comm& comm) {
  std::vector<Count> counts(comm.size(), block.count);
  return plan_reduce_scatter(Kind::reduce_scatter_block, std::move(block), std::move(counts), comm);
}

}  // namespace

[[gnu::flatten]] void reduce(const void* sendbuf, void* recvbuf, Count count, Datatype& datatype, Op& op, int root,
                             Comm& comm) {
  plan_reduce({sendbuf, recvbuf, count, &datatype, &op}, root, comm).run();
}

void ireduce(const void* sendbuf, void* recvbuf, Count count, Datatype& datatype, Op& op, int root, Comm& comm,
             Request*& request) {
  request = plan_reduce({sendbuf, recvbuf, count, &datatype, &op}, root, comm).start();
}

void reduce_init(const void* sendbuf, void* recvbuf, Count count, Datatype& datatype, Op& op, int root, Comm& comm,
                 Info*, Request*& request) {
  request = plan_reduce({sendbuf, recvbuf, count, &datatype, &op}, root, comm).prepare();
}

// Flattened, because its time is mostly that of the calls.
[[gnu::flatten]] void allreduce(const void* sendbuf, void* recvbuf, Count count, Datatype& datatype, Op& op,
                                Comm& comm) {
  plan_allreduce({sendbuf, recvbuf, count, &datatype, &op}, comm).run();
}

void iallreduce(const void* sendbuf, void* recvbuf, Count count, Datatype& datatype, Op& op, Comm& comm,
                Request*& request) {
  request = plan_allreduce({sendbuf, recvbuf, count, &datatype, &op}, comm).start();
}

void allreduce_init(const void* sendbuf, void* recvbuf, Count count, Datatype& datatype, Op& op, Comm& comm, Info*,
                    Request*& request) {
  request = plan_allreduce({sendbuf, recvbuf, count, &datatype, &op}, comm).prepare();
}

[[gnu::flatten]] void scan(const void* sendbuf, void* recvbuf, Count count, Datatype& datatype, Op& op, Comm& comm) {
  plan_scan(Kind::scan, {sendbuf, recvbuf, count, &datatype, &op}, comm).run();
}

void iscan(const void* sendbuf, void* recvbuf, Count count, Datatype& datatype, Op& op, Comm& comm, Request*& request) {
  request = plan_scan(Kind::scan, {sendbuf, recvbuf, count, &datatype, &op}, comm).start();
}

void scan_init(const void* sendbuf, void* recvbuf, Count count, Datatype& datatype, Op& op, Comm& comm, Info*,
               Request*& request) {
  request = plan_scan(Kind::scan, {sendbuf, recvbuf, count, &datatype, &op}, comm).prepare();
}

void exscan(const void* sendbuf, void* recvbuf, Count count, Datatype& datatype, Op& op, Comm& comm) {
  plan_scan(Kind::exscan, {sendbuf, recvbuf, count, &datatype, &op}, comm).run();
}

void iexscan(const void* sendbuf, void* recvbuf, Count count, Datatype& datatype, Op& op, Comm& comm,
             Request*& request) {
  request = plan_scan(Kind::exscan, {sendbuf, recvbuf, count, &datatype, &op}, comm).start();
}

void exscan_init(const void* sendbuf, void* recvbuf, Count count, Datatype& datatype, Op& op, Comm& comm, Info*,
                 Request*& request) {
  request = plan_scan(Kind::exscan, {sendbuf, recvbuf, count, &datatype, &op}, comm).prepare();
}

void reduce_scatter(const void* sendbuf, void* recvbuf, CountArray recvcounts, Datatype& datatype, Op& op, Comm& comm) {
  plan_reduce_scatter({sendbuf, recvbuf, 0, &datatype, &op}, recvcounts, comm).run();
}

void ireduce_scatter(const void* sendbuf, void* recvbuf, CountArray recvcounts, Datatype& datatype, Op& op, Comm& comm,
                     Request*& request) {
  request = plan_reduce_scatter({sendbuf, recvbuf, 0, &datatype, &op}, recvcounts, comm).start();
}

void reduce_scatter_init(const void* sendbuf, void* recvbuf, CountArray recvcounts, Datatype& datatype, Op& op,
                         Comm& comm, Info*, Request*& request) {
  request = plan_reduce_scatter({sendbuf, recvbuf, 0, &datatype, &op}, recvcounts, comm).prepare();
}

void reduce_scatter_block(const void* sendbuf, void* recvbuf, Count recvcount, Datatype& datatype, Op& op, Comm& comm) {
  plan_reduce_scatter_block({sendbuf, recvbuf, recvcount, &datatype, &op}, comm).run();
}

void ireduce_scatter_block(const void* sendbuf, void* recvbuf, Count recvcount, Datatype& datatype, Op& op, Comm& comm,
                           Request*& request) {
  request = plan_reduce_scatter_block({sendbuf, recvbuf, recvcount, &datatype, &op}, comm).start();
}

void reduce_scatter_block_init(const void* sendbuf, void* recvbuf, Count recvcount, Datatype& datatype, Op& op,
                               Comm& comm, Info*, Request*& request) {
  request = plan_reduce_scatter_block({sendbuf, recvbuf, recvcount, &datatype, &op}, comm).prepare();
}

}  // namespace tutti::api
