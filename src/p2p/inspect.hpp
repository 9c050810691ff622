// What the tools can see of point-to-point traffic.
#pragma once

#include <atomic>
#include <vector>

#include "datatype/buffer.hpp"
#include "engine/lane.hpp"
#include "engine/observer.hpp"
#include "engine/request.hpp"
#include "p2p/keyed_queues.hpp"

namespace tutti::p2p {

struct QueuedMessage {
  Context context;
  int source;  // a rank of that context's communicator
  PeerId peer;
  int tag;
  Count bytes;
};

// The first few ranks that have a message here for such a receive. Hold the lane.
std::vector<int> list_senders(const engine::Lane& lane, Key wanted);

// These take the lanes' locks.
std::vector<QueuedMessage> unexpected_messages(std::size_t at_most);
Count unexpected_count();
Count posted_count();
// Transfers that will end without any rank making a further call.
Count moving_count();

}  // namespace tutti::p2p
