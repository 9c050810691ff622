#pragma once

#include <array>
#include <memory>
#include <new>

#include "engine/spare_memory.hpp"
#include "p2p/matcher.hpp"
#include "p2p/transfer.hpp"

namespace tutti::p2p {

// What a sender says of a message that it holds back until its receive is posted.
struct Offer {
  Count size = 0;
  transport::RemoteAddress place;  // unless it is streamed
  engine::Protocol protocol = engine::Protocol::streamed;
};

// A message that came before its receive.
struct Early final : engine::Completion {
  Early(engine::Lane& home, engine::Channel& sender, Key message, Offer what, std::uint32_t sender_token)
      : lane{home}, from{sender}, key{message}, offer{what}, token{sender_token} {}

  // Many may come at once, more than malloc keeps at hand. A lane's spare ones are under its lock.
  static void* operator new(std::size_t size, engine::Lane& lane);
  static void operator delete(Early* early, std::destroying_delete_t);

  // Gives it room for its data, which is then on its way.
  Buffer hold_data();
  // Or leaves the data where it is, if the link can spare that memory.
  bool hold_in_place(engine::Arrival& arrival);
  // The data is all here.
  void complete(ErrorClass outcome) override;

  // Both consume it. It must be out of the matcher, and the receive must have matched it.
  void deliver(Transfer& receive);
  void discard();
  // The same with no request, if its data is all here and fits. Takes it out of the matcher too.
  bool try_deliver(const Buffer& to, Status& result);

  Status status() const { return {.source = key.source(), .tag = key.tag(), .bytes = offer.size}; }

  engine::Lane& lane;
  engine::Channel& from;
  const Key key;
  const Offer offer;
  std::uint32_t token;  // of a sender that waits to hear of the match; otherwise zero
  std::array<QueueNode<Early>, kPatterns> nodes;

 private:
  void hand_over();

  const std::byte* data_ = nullptr;  // null for an offer
  engine::HeldBytes held_;
  bool arriving_ = false;
  bool discarded_ = false;
  ErrorClass outcome_ = ErrorClass::success;
  Transfer* receive_ = nullptr;
  std::array<std::byte, 32> short_data_;
  engine::SpareBytes long_data_;
};

void report_early(const Early& early, Stage stage);

// Puts it in the matcher.
void add_early(Early& early);

}  // namespace tutti::p2p
