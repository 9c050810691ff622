#pragma once

#include "host/host.hpp"
#include "transport/shm/queue.hpp"
#include "transport/transport.hpp"

namespace tutti::transport::shm {

inline Queue& inbox_of(const host::Host& host, int place, int lane) {
  return reinterpret_cast<Queue*>(host.queues())[lane * host.size() + place];
}

// A receiver's offer of a ring, which a sender finds in the inbox when it next writes there.
struct Grant {
  static std::atomic<std::uint64_t>& word_for(Queue& inbox, int sender) {
    return inbox.grants[sender % Queue::kGrants];
  }

  std::uint64_t sender : 16;  // its place plus one
  std::uint64_t page : 48;    // in the host's memory
};

// Header::flags of the frames that go no further than the transport.
enum Control : std::uint8_t {
  kRingFollows = 0x80,  // through the inbox, before the sender's first frame in its ring
  kLeaveRing = 0x40,    // from the receiver, who wants it for a busier sender
  kRingLeft = 0x20,     // through the inbox, after the last
  kAnyControl = 0xe0,
};

// Writes to a rank's inbox, or to a ring while that rank grants it one.
class ShmLink final : public Link {
 public:
  ShmLink(Transport& carrier, host::Host& host, int lane, int place, Parcels& parcels, ShmLink*& reclaimer);

  Sent send(const Header& header, const Payload& payload) override;

  bool reaches_memory() override { return host_.can_copy(place_); }
  Sent get(const Buffer& to, RemoteAddress from, Completion& completion) override;
  Sent put(Bytes from, RemoteAddress to, Completion& completion) override;
  void nudge() override;
  const std::atomic<bool>* waiting_hint() const override { return &host_.resident(place_).is_waiting; }

  // False if the inbox has no room for saying so.
  bool leave_ring();
  // The peer has frames queued for the room that we have just returned.
  void note_starved() { is_starved_ = true; }

  // After a long message, a rank with nothing to do takes back from the reader's cache the lines that the next will
  // fill. The link asks for that by setting `reclaimer`. False once there is no more to take.
  bool reclaim_some();

 private:
  bool send_in_parcel(const Header& header, const Payload& payload);
  void end_long_message();
  void skip_to_next_half();
  Sent send_through_inbox(const Header& header, const Payload& payload);
  Sent write_to_inbox(const Header& header, const Payload& payload);
  void enter_ring_if_granted();

  RingWriter writer_;
  Queue& inbox_;
  std::uint32_t inbox_written_ = 0;
  bool inbox_was_full_ = false;
  bool is_starved_ = false;
  bool can_map_ = true;
  std::uint32_t reclaimed_ = 0;  // positions in the data
  std::uint32_t reclaim_end_ = 0;
  ShmLink*& reclaimer_;
  Parcels& parcels_;

  host::Host& host_;
  int place_;
  std::atomic<std::uint32_t>& writes_to_;
  os::Mapping ring_;
};

}  // namespace tutti::transport::shm
