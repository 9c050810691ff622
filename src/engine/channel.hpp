#pragma once

#include <list>
#include <vector>

#include "engine/message.hpp"
#include "transport/shm/queue.hpp"

namespace tutti::engine {

// One lane's traffic with one peer: cuts messages into frames, queues what cannot go yet, and joins what comes.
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
    const auto length = static_cast<std::size_t>(body.size);
    if (prefix.size() + length >= direct_limit_) [[unlikely]]
      return false;
    if (link_->send(header, {prefix, body, 0, length}) != Sent::done) [[unlikely]]
      return false;
    count_sent(body.size);
    return true;
  }

  // The ring to the peer, if a short frame may be written to it now.
  transport::shm::RingWriter* ring_with_room() const {
    transport::shm::RingWriter* ring = direct_limit_ != 0 ? link_->ring_to_peer : nullptr;
    return ring && ring->has_free_slot() ? ring : nullptr;
  }

  void count_sent(Count bytes) {
    ++traffic.messages_sent;
    traffic.bytes_sent += bytes;
  }

  // Says that we need the peer to act, so that its helper thread is called if we then wait in vain.
  void expect_answer();

  // Null while the peer's address is being looked up, and once it is lost.
  transport::Link* link() const { return link_; }
  bool is_lost() const { return lost_; }
  bool has_backlog() const { return !backlog_.empty(); }

  const PeerId peer;

  struct Traffic {
    Count messages_sent = 0;      // including those still queued
    Count messages_received = 0;  // whole
    Count bytes_sent = 0;
    Count bytes_received = 0;
  } traffic;

  // Flow control of eager messages, which p2p keeps.
  struct Credit {
    Count spent = 0;
    Count to_return = 0;
    Count granted = 0;
  } credit;

 private:
  friend class Arrival;
  friend class Lane;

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

  Sent send_slowly(const Header& header, Bytes prefix, const Buffer& body, Completion* completion);
  Sent push(Outgoing& message, Bytes prefix);
  bool flush();
  void complete(ErrorClass outcome) override;

  void receive_part(const Header& header, Bytes payload);
  void place(Bytes bytes);
  MutableBytes landing_target() const;

  void attach(transport::Link* link);
  void update_direct_limit();
  void lose();

  Lane& lane_;
  transport::Link* link_ = nullptr;
  std::size_t direct_limit_ = 0;  // zero whenever a frame may not go straight to the link
  std::list<Outgoing> backlog_;
  Landing landing_;
  bool lost_ = false;
  bool queued_for_flush_ = false;
  bool answer_expected_ = false;
};

}  // namespace tutti::engine
