// Messages whose data stays with the sender until the receiver asks for it.
#pragma once

#include "p2p/early.hpp"

namespace tutti::p2p {

enum class OfferReason { size, mode, credit };

// With no `way`, the data is streamed.
void offer(Transfer& send, OfferReason reason, const engine::Protocols::Row* way = nullptr);

void offer(Transfer& send, OfferReason reason, const Offer& what);
// Fetches the data for a receive that has matched an offer.
void accept(Transfer& receive, const Offer& what, std::uint32_t token);

// Asks the receiver to drop an offer, or a synchronous eager message, that it has not matched.
void recall(Transfer& send);

// Complete the other side's transfer.
void answer_done(engine::Channel& to, std::uint32_t token, ErrorClass outcome);
void answer_dropped(engine::Channel& to, std::uint32_t token);

inline void complete_unless_posted(Transfer& transfer, engine::Sent sent) {
  if (sent == engine::Sent::posted) return;
  transfer.complete(sent == engine::Sent::done ? ErrorClass::success : ErrorClass::proc_failed);
}

// Has the link fetch an offered message, and then completes the receive.
bool try_get(Transfer& receive, const Buffer& to, const Offer& what, std::uint32_t token);

}  // namespace tutti::p2p
