// The messages of Kind::onesided. Header::word is the segment's id, `first` an offset and `second` a size.
// Answers come in the order of their questions, so they need no name.
#pragma once

#include "engine/lane.hpp"
#include "onesided/segment.hpp"

namespace tutti::onesided {

enum class Verb : std::uint8_t {
  // To the owner.
  layout,  // body: the datatype of the later messages that say kLaidOut
  put,     // body: the bytes
  get,
  update,  // prefix: an Update; body: the operand
  word,    // prefix: a WordUpdate
  flush,
  expose,  // the answer holds the place's RemoteAddress, or nothing
  lock,    // prefix: a LockNote; `first` is the sender's segment

  // To the origin.
  answer,
  refusal,  // `first` and `second` bound an access that was not made
  failure,  // the device that holds the segment has failed
};

// Added to a verb in Header::detail.
inline constexpr std::uint16_t kLaidOut = 1 << 8;
inline constexpr std::uint16_t kAnswered = 1 << 9;

constexpr engine::Header message(Verb verb, HandleIndex segment = 0, Count first = 0, Count second = 0) {
  engine::Header header = engine::header_of(engine::Kind::onesided, verb);
  // Nothing is promised before a flush, so a burst of accesses, or of their answers, may share a packet.
  const bool may_wait = (verb >= Verb::put && verb <= Verb::word) || verb == Verb::answer;
  header.flags = may_wait ? engine::Header::kMayWait : 0;
  header.word = segment;
  header.first = first;
  header.second = second;
  return header;
}

constexpr Verb verb_of(const engine::Header& header) { return Verb{static_cast<std::uint8_t>(header.detail)}; }

// Call after sending a lock note. A rank of this host that computes would not see it, and only an asker waits for it.
void follow_up(engine::Channel& channel, const LockNote& note);

// The owner's side.
void serve(engine::Lane& lane, engine::Arrival& arrival);

}  // namespace tutti::onesided
