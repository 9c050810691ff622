#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "object/comm.hpp"

namespace tutti::engine {

class Lane;

// Reports the loss and ends the job, unless the job survives faults or the peer is of another job.
// Then each lane soon fails what involves the peer.
// Any thread may call it, under a lane's lock or not.
void lose_peer(PeerId peer, const std::string& why);

inline constinit std::atomic<int> lost_peer_count{0};
bool is_lost(PeerId peer);
// In the order in which they were lost.
std::vector<PeerId> lost_peers();
// Those of them that belong to either of the communicator's groups.
std::vector<PeerId> losses_in(const Comm& comm);

// Define one at namespace scope to hear of each loss, once per lane and under its lock.
struct LossRegistration {
  explicit LossRegistration(void (*observer)(Lane&, PeerId));
};

void announce_loss(Lane& lane, PeerId peer);

// Reports a fault that no call can return, and ends the job.
[[noreturn]] void die(std::string_view headline, std::string_view detail);

}  // namespace tutti::engine
