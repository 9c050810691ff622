#include "p2p/inspect.hpp"

#include <algorithm>

#include "p2p/station.hpp"

namespace tutti::p2p {
namespace {

Count count_transfers(std::initializer_list<Transfer::State> states) {
  Count count = 0;
  engine::for_each_lane([&](engine::Lane& lane) {
    for (const Transfer* transfer : station_of(lane).transfers)
      count += std::count(states.begin(), states.end(), transfer->state);
  });
  return count;
}

}  // namespace

std::vector<QueuedMessage> unexpected_messages(std::size_t at_most) {
  std::vector<QueuedMessage> messages;
  engine::for_each_lane([&](engine::Lane& lane) {
    station_of(lane).early.for_each([&](const Early& early) {
      if (messages.size() >= at_most) return false;
      const Key key = early.key;
      messages.push_back({Context::from_bits(key.context), key.source(), early.from.peer, key.tag(), early.offer.size});
      return true;
    });
  });
  return messages;
}

std::vector<int> list_senders(const engine::Lane& lane, Key wanted) {
  std::vector<int> senders;
  int looks_left = 256;
  station_of(lane).early.for_each([&](const Early& early) {
    if (matches(wanted, early.key) && std::ranges::count(senders, early.key.source()) == 0)
      senders.push_back(early.key.source());
    return --looks_left > 0;
  });
  return senders;
}

Count unexpected_count() {
  Count count = 0;
  engine::for_each_lane([&](engine::Lane& lane) { count += station_of(lane).early.size(); });
  return count;
}

Count posted_count() { return count_transfers({Transfer::State::posted}); }

Count moving_count() {
  using enum Transfer::State;
  return count_transfers({recalled, accepted, moving});
}

}  // namespace tutti::p2p
