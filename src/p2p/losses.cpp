#include "p2p/losses.hpp"

#include <algorithm>

#include "object/comm_details.hpp"

namespace tutti::p2p {

std::vector<PeerId> acknowledged_losses(const Comm& comm) {
  const int count = comm.details->acknowledged_losses;
  std::vector<PeerId> lost = engine::losses_in(comm);
  lost.resize(count);
  return lost;
}

int acknowledge_losses(Comm& comm, int count) {
  count = std::min(count, static_cast<int>(engine::losses_in(comm).size()));
  std::atomic<int>& acknowledged = comm.details->acknowledged_losses;
  int before = acknowledged;
  while (before < count && !acknowledged.compare_exchange_weak(before, count)) {
  }
  return std::max(before, count);
}

bool has_unacknowledged_loss(const Comm& comm) {
  if (engine::lost_peer_count.load(std::memory_order_relaxed) == 0) return false;
  const int acknowledged = comm.details->acknowledged_losses;
  const std::vector<PeerId> lost = engine::losses_in(comm);
  return std::any_of(lost.begin() + acknowledged, lost.end(),
                     [&](PeerId peer) { return comm.peers->rank_of(peer) != kUndefined; });
}

bool may_wait_for_lost_sender(const Request& request) {
  std::vector<Need> needs;
  request.list_needs(needs);
  return std::any_of(needs.begin(), needs.end(), [](const Need& need) {
    return need.kind == Need::Kind::message && need.rank == kAnySource && has_unacknowledged_loss(*need.comm);
  });
}

}  // namespace tutti::p2p
