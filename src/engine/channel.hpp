#pragma once

#include <list>
#include <vector>

#include "engine/message.hpp"
#include "engine/protocols.hpp"
#include "engine/yielding.hpp"
#include "transport/shm/queue.hpp"

namespace tutti::engine {

// One lane's traffic with one peer: cuts messages into frames, queues what cannot go yet, and joins what comes.
// Nothing else touches the pair's rings, credit and counters.
class Channel final : private Completion {
 public:
  Channel(Lane& lane, PeerId peer_id) : peer{peer_id}, lane_{lane} {}

  // Sends in order, with a body of any size and layout. Never answers `retry`. After `posted`, the body is in use
  // until the completion; with no completion the body is copied instead.
  Sent send(const Header& header, Bytes prefix, const Buffer& body, Completion* completion) {
    if (try_send(header, prefix, body)) [[likely]]
      return Sent::done;
    return send_slowly(header, prefix, body, completion);
  }
  Sent send(const Header& header, Bytes prefix = {}) { return send(header, prefix, {}, nullptr); }

  // Sends the message if it can go now, as one frame. It never passes the backlog, which would break MPI's order.
  bool try_send(const Header& header, Bytes prefix, const Buffer& body) {
    if (prefix.size() + static_cast<std::size_t>(body.size) >= direct_limit_) [[unlikely]]
      return false;
    if (link_->send(header, {prefix, body}) != Sent::done) [[unlikely]]
      return false;
    count_sent(body.size);
    return true;
  }

  // Flow control. A sender may have only so much eager data that its receiver has not consumed; past that it offers.
  // Holding a message costs its receiver this much besides.
  static constexpr Count kChargePerMessage = 384;
  bool has_credit(Count size) const { return credit_.spent + size + kChargePerMessage <= kAllowance; }
  // `send` and `try_send` for Kind::eager. The first needs `has_credit`.
  Sent send_eager(Header header, const Buffer& body, Completion& completion) {
    header.word = pay_for(body.size);
    return send(header, {}, body, &completion);
  }
  bool try_send_eager(Header header, Bytes prefix, const Buffer& body) {
    header.word = static_cast<std::uint32_t>(credit_.to_return);
    if (!has_credit(body.size) || !try_send(header, prefix, body)) return false;
    pay_for(body.size);
    return true;
  }
  // The same for up to kSlotSize bytes while the lane has no backlog, with no call. `polls` is the lane's count.
  static constexpr Count kSlotSize = sizeof(transport::shm::Slot::payload);
  [[gnu::always_inline]] bool try_send_in_slot(Header header, const Buffer& body, std::uint32_t polls) {
    transport::shm::RingWriter* ring = link_ ? link_->ring_to_peer : nullptr;
    if (!ring || !ring->has_free_slot() || !has_credit(body.size)) [[unlikely]]
      return false;
    header.word = pay_for(body.size);
    ring->write_short(header, body);
    if ((header.flags & Header::kMayWait) != 0) ring->extend_burst(polls);
    count_sent(body.size);
    ring->doorbell.ring();
    return true;
  }
  // More messages of this size may follow the one that has just gone.
  void expect_more_like(Count size, std::uint32_t polls) {
    if (link_->ring_to_peer) link_->ring_to_peer->extend_burst(polls, size);
  }
  // An eager message has been consumed. Most credit goes back with eager messages the other way.
  void return_credit(Count size) {
    credit_.to_return += size + kChargePerMessage;
    if (credit_.to_return >= kAllowance / 2 || credit_.lent != 0) [[unlikely]]
      settle_credit();
  }
  // Programs lean on buffering, so a sender that has run out is lent more, up to TUTTI_UNEXPECTED_LIMIT for all.
  // True if the loan was made; it covers one message of `size` that the sender has not paid for.
  bool lend_credit(Count size);

  // Consumes the peer's next message straight from its ring, past the lane's dispatch, if that is whole and eager and
  // `place_for(header, size)` gives a buffer for it. With `is_due`, it glances for one to come.
  template <class PlaceFor>
  [[gnu::always_inline]] bool take_eager(bool is_due, PlaceFor place_for) {
    transport::shm::QueueReader* ring = link_ ? link_->ring_from_peer : nullptr;
    // Room goes back in a poll, which also gives the other senders a regular turn.
    if (!ring || ring->owes_room()) return false;
    const transport::shm::Slot* slot = nullptr;
    const auto has_come = [&] { return (slot = ring->peek()) != nullptr; };
    if (!(is_due ? glance(has_come) : has_come())) return false;
    if (Kind{slot->header.kind} != Kind::eager || (slot->header.flags & Header::kPartial) != 0) return false;
    const Count size = slot->size;
    const Buffer* to = place_for(slot->header, size);
    if (!to) return false;
    credit_.spent -= slot->header.word;
    ring->take(*slot, [to](Bytes payload) { copy(Buffer::of(payload, MemoryKind::shared), *to); });
    ++traffic_.messages_received;
    traffic_.bytes_received += size;
    return_credit(size);
    return true;
  }
  // Starts the line of the next frame on its way to this core.
  void look_ahead() const {
    if (link_ && link_->ring_from_peer) link_->ring_from_peer->peek();
  }
  // Of a frame that is a few places down the ring, for prefetching only; or null.
  const Header* later_header() const {
    return link_ && link_->ring_from_peer ? link_->ring_from_peer->later_header() : nullptr;
  }

  // Says that we need the peer to act, so that its helper thread is called if we then wait in vain.
  void expect_answer();

  // Null while the peer's address is being looked up, and once it is lost.
  transport::Link* link() const { return link_; }
  bool is_lost() const { return lost_; }
  bool has_backlog() const { return !backlog_.empty(); }

  const Protocols& protocols() const { return protocols_; }

  struct Traffic {
    Count messages_sent = 0;      // including those still queued
    Count messages_received = 0;  // whole
    Count bytes_sent = 0;
    Count bytes_received = 0;
  };
  const Traffic& traffic() const { return traffic_; }

  const PeerId peer;

 private:
  friend class Arrival;
  friend class Lane;
  friend class Rail;

  static constexpr Count kAllowance = 1 << 20;

  struct Credit {
    Count spent = 0;
    Count to_return = 0;
    Count lent = 0;
  };
  struct Outgoing {
    Header header;
    std::vector<std::byte> prefix;
    std::vector<std::byte> copy;  // of the body, if there is no completion
    Buffer body;
    Completion* completion;
    Count offset = -1;  // into the body; negative until the first frame is out
    bool streaming = false;
  };

  struct Landing {
    Buffer to;
    Completion* completion = nullptr;
    Count offset = 0;
    Count size = 0;
  };

  void count_sent(Count bytes) {
    ++traffic_.messages_sent;
    traffic_.bytes_sent += bytes;
  }
  // Returns the credit that rides back with the message.
  std::uint32_t pay_for(Count size) {
    credit_.spent += size + kChargePerMessage;
    return static_cast<std::uint32_t>(std::exchange(credit_.to_return, 0));
  }
  void settle_credit();
  void send_credit(Count amount);

  Sent send_slowly(const Header& header, Bytes prefix, const Buffer& body, Completion* completion);
  Sent push(Outgoing& message, Bytes prefix);
  bool flush();
  void complete(ErrorClass outcome) override;

  void receive(const Header& header, Bytes payload);
  void dispatch(Arrival& arrival);
  void receive_part(const Header& header, Bytes payload);
  void place(Bytes bytes);
  MutableBytes landing_target() const;

  void attach(transport::Link* link);
  void update_direct_limit();
  void lose();

  Lane& lane_;
  transport::Link* link_ = nullptr;
  std::size_t direct_limit_ = 0;  // zero whenever a frame may not go straight to the link
  Credit credit_;
  Traffic traffic_;
  Protocols protocols_;
  std::list<Outgoing> backlog_;
  Landing landing_;
  bool lost_ = false;
  bool queued_for_flush_ = false;
  bool answer_expected_ = false;
};

}  // namespace tutti::engine
