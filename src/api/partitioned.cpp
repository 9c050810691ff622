#include "api/partitioned.hpp"

#include "api/inspect.hpp"
#include "api/routes.hpp"
#include "api/steered.hpp"
#include "engine/wait.hpp"
#include "p2p/partitioned.hpp"

namespace tutti::api {
namespace {

template <class Kind>
Kind& as_partitioned(Request& request, const char* maker) {
  current_call->blamed = request.error_owner();
  auto* found = dynamic_cast<Kind*>(&request);
  if (!found) fail(ErrorClass::request, "The request does not come from {}.", maker);
  return *found;
}

void check_partition(int partition, const p2p::Partitioned& request) {
  if (partition >= 0 && partition < request.partitions()) return;
  fail(ErrorClass::arg, "The partition is {}, but the request has {} of them.", partition, request.partitions());
}

void mark_ready(int partition, Request& request) {
  auto& send = as_partitioned<p2p::PartitionedSend>(request, "MPI_Psend_init");
  if (!send.active) fail(ErrorClass::request, "The request is inactive. Call MPI_Start first.");
  check_partition(partition, send);
  send.mark_ready(partition);
}

}  // namespace

void psend_init(const void* buf, int partitions, Count count, Datatype& datatype, int dest, int tag, Comm& comm,
                Info* /*info*/, Request*& request) {
  non_negative(partitions, "partitions", ErrorClass::arg);
  request = new p2p::PartitionedSend{destination(comm, dest, tag), buf, partitions, count, datatype};
}

void precv_init(void* buf, int partitions, Count count, Datatype& datatype, int source, int tag, Comm& comm,
                Info* /*info*/, Request*& request) {
  non_negative(partitions, "partitions", ErrorClass::arg);
  if (source == kAnySource) fail(ErrorClass::rank, "A partitioned receive cannot use MPI_ANY_SOURCE.");
  if (tag == kAnyTag) fail(ErrorClass::tag, "A partitioned receive cannot use MPI_ANY_TAG.");
  request = new p2p::PartitionedReceive{origin(comm, source, tag), buf, partitions, count, datatype};
}

void pready(int partition, Request& request) { pready_list({&partition, 1}, request); }

void pready_list(std::span<const int> array_of_partitions, Request& request) {
  for (const int partition : array_of_partitions) mark_ready(partition, request);
  engine::flush_held_frames();
}

void pready_range(int partition_low, int partition_high, Request& request) {
  for (int partition = partition_low; partition <= partition_high; ++partition) mark_ready(partition, request);
  engine::flush_held_frames();
}

void parrived(Request* request, int partition, bool& flag) {
  flag = true;
  if (!request) return;
  auto& receive = as_partitioned<p2p::PartitionedReceive>(*request, "MPI_Precv_init");
  check_partition(partition, receive);
  if (!receive.active) return;
  const auto has_arrived = [&] { return receive.has_arrived(partition); };
  if (steered::is_on()) [[unlikely]] {
    flag = steered::test(has_arrived, {}, steered::Form::looks);
  } else if (!has_arrived()) {
    engine::progress_politely();
    flag = has_arrived();
  }
  if (flag && inspect::is_on()) [[unlikely]]
    inspect::partition_arrived(receive);
}

}  // namespace tutti::api
