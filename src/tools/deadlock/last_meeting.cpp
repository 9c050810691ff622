#include "tools/deadlock/last_meeting.hpp"

#include <array>

#include "base/report.hpp"
#include "base/serial.hpp"
#include "coll/coll.hpp"
#include "comm/contexts.hpp"
#include "p2p/p2p.hpp"
#include "tools/check/findings.hpp"
#include "tools/deadlock/causes.hpp"
#include "tools/deadlock/self_portrait.hpp"

namespace tutti::tools {
namespace {

void report_disagreement(Comm& everyone, const std::vector<PastCollective>& own) {
  const auto route = [&](int rank) { return p2p::Route{everyone, rank, 1, Context::Traffic::service}; };
  if (everyone.rank != 0) return p2p::send(route(0), Buffer::of(Encoder{}.put(own).bytes()));
  Snapshots snapshots;
  snapshots[0].collectives = own;
  for (int rank = 1; rank < everyone.size(); ++rank) {
    std::vector<std::byte> bytes(p2p::probe(route(rank)).bytes);
    p2p::recv(route(rank), Buffer::of(bytes));
    snapshots[rank].collectives = Decoder{bytes}.get<std::vector<PastCollective>>();
  }
  report_for_job("the job has finished, but its results may be wrong",
                 describe_mismatched_collectives(snapshots) + "mpiexec --check gives the source lines.");
  check::fail_at_exit();
}

}  // namespace

bool hold_last_meeting(Comm& everyone, bool flag) {
  std::vector<PastCollective> calls;
  add_collectives(predefined<Comm>(CommId::mpi_comm_world), calls);
  comm::Label digest{"collectives"};
  for (const PastCollective& call : calls) digest.add(call.signature);
  const auto hash = static_cast<std::int64_t>(digest.value());
  const auto count = static_cast<std::int64_t>(calls.empty() ? 0 : calls.back().sequence + 1);

  // The largest complement gives the smallest value.
  std::array<std::int64_t, 5> extremes{count, ~count, hash, ~hash, flag};
  coll::allreduce(everyone, extremes, OpId::mpi_max);
  // The counts differ where a call was refused on some ranks only, which the program has been told.
  if (extremes[0] == ~extremes[1] && extremes[2] != ~extremes[3]) {
    report_disagreement(everyone, calls);
    coll::barrier(everyone);
  }
  return extremes[4] != 0;
}

}  // namespace tutti::tools
