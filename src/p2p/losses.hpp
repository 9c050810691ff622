// Lost members of a communicator. Until the program acknowledges one, a wait for MPI_ANY_SOURCE gives up.
#pragma once

#include <vector>

#include "engine/failure.hpp"
#include "engine/request.hpp"

namespace tutti::p2p {

// The first few of engine::losses_in.
std::vector<PeerId> acknowledged_losses(const Comm& comm);
// Acknowledges up to the first `count`, and returns how many are acknowledged now.
int acknowledge_losses(Comm& comm, int count);

bool has_unacknowledged_loss(const Comm& comm);
bool may_wait_for_lost_sender(const Request& request);

// Whether the request is a receive that has not matched, and that a wait should give up on.
inline bool is_interrupted(const Request& request) {
  return engine::lost_peer_count.load(std::memory_order_relaxed) != 0 && may_wait_for_lost_sender(request);
}

}  // namespace tutti::p2p
