// The contract of every transport. Nothing here blocks. An Endpoint and its Links are called under their lane's lock.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "bootstrap/bootstrap.hpp"
#include "transport/frame.hpp"

namespace tutti::transport {

enum class Sent {
  done,    // the caller's memory is free again, and no completion follows
  posted,  // the completion follows from a later poll
  retry,   // nothing happened; try again after a poll
  failed,  // the peer is lost
};

class Completion {
 public:
  virtual void complete(ErrorClass outcome) = 0;

 protected:
  ~Completion() = default;
};

// What it takes to reach a process over one transport.
struct Contact {
  ProcessId id;
  std::string host_name;
  bootstrap::Secret secret{};  // of its job
  std::string address;         // its Transport::address()
};

// A place in another process. Within one exposure, addresses can be offset like pointers.
struct RemoteAddress {
  std::uint64_t address = 0;
  std::uint64_t key = 0;
};

// Memory that peers may reach until this is destroyed.
struct Exposure {
  virtual ~Exposure() = default;
  RemoteAddress start;
};

// What moving a message takes, roughly. Only the comparison of two ways over one link matters.
struct Cost {
  double nanoseconds = 0;
  double per_byte = 0;
};

class Transport;

namespace shm {
struct RingWriter;
class QueueReader;
}  // namespace shm

// The way to one peer. Frames arrive whole and in order.
class Link {
 public:
  struct Traits {
    std::size_t max_frame = 0;  // of payload; at least 1 KiB
    Count eager_limit = 0;      // above this, a message should wait for its receive
    bool streams = false;
    // If set, the two sides copy at once, and a message is cut into a few frames of at least this size.
    std::size_t least_cut = 0;
    Count slot_size = 0;  // so much payload shares a cache line with its header
    Cost in_frames;
    std::optional<Cost> by_get;    // if it may reach memory
    bool reaches_devices = false;  // `expose` and `get` take a GPU's memory
  };

  Link(Transport& carrier, Traits link_traits) : transport{carrier}, traits{link_traits} {}
  virtual ~Link() = default;

  // Never answers `posted`. After `retry`, the endpoint wakes this process once there is room.
  virtual Sent send(const Header& header, const Payload& payload) = 0;

  // Sends any number of bytes from the caller's memory. They arrive as continuation frames, cut anywhere.
  // The engine sends nothing else on this link until the completion.
  virtual Sent stream(Bytes /*bytes*/, Completion& /*completion*/) { return Sent::failed; }

  // Remote memory. A completion means that the effect is visible at the target. None is ordered with frames.
  // Buffers are contiguous.
  virtual bool reaches_memory() { return false; }
  virtual Sent get(const Buffer& /*to*/, RemoteAddress /*from*/, Completion& /*completion*/) { return Sent::failed; }
  virtual Sent put(Bytes /*from*/, RemoteAddress /*to*/, Completion& /*completion*/) { return Sent::failed; }

  // We have waited in vain for the peer, which may be computing: have its helper thread look.
  virtual void nudge() {}
  // Set while the peer is in a wait, and so would answer at once. Null if the link cannot tell.
  virtual const std::atomic<bool>* waiting_hint() const { return nullptr; }

  Transport& transport;
  const Traits traits;

  // Set once shared memory has given this pair a ring. The channel uses them inline, past the virtual calls.
  shm::RingWriter* ring_to_peer = nullptr;
  shm::QueueReader* ring_from_peer = nullptr;
};

// The lane, as its endpoints see it. Its functions may send, on any link.
class Sink {
 public:
  virtual void on_frame(PeerId from, const Header& header, Bytes payload) = 0;

  // Where the peer's next continuation bytes belong, if that is plain memory, and otherwise empty.
  // Bytes read straight to there are passed to on_frame like any others, and not copied again.
  virtual MutableBytes continuation_target(PeerId from) = 0;

  // The peer cannot be reached. `why` is whole sentences for the user.
  virtual void on_peer_lost(PeerId peer, std::string why) = 0;

  // A link has never come up, and so has taken no frame. True if they will go another way. The link then reports
  // nothing more, but still takes the peer's frames if it comes up after all.
  virtual bool find_detour(PeerId /*peer*/, const std::string& /*why*/) { return false; }
  // The peer has frames queued that it could not send.
  virtual void on_peer_starved(PeerId peer) = 0;

  // Frames are being held back. A poll follows at the program's next wait, and within a millisecond or two anyway.
  virtual void poll_soon() = 0;

  // Numbers a process that has connected to us, even one from a job that we have not met.
  virtual PeerId peer_of(ProcessId id) = 0;

  // Set by a frame that has met the last receive. The messages behind it would have to be copied aside, whereas by the
  // next poll their receives have mostly been posted. So an endpoint may leave them until then.
  bool is_sated = false;

 protected:
  ~Sink() = default;
};

// One lane's share of a transport.
class Endpoint {
 public:
  virtual ~Endpoint() = default;

  // The link to a peer that needs no contact, because it shares our memory or has connected to us.
  virtual Link* find(PeerId peer) = 0;
  virtual bool can_reach(PeerId /*peer*/, const Contact& contact) { return !contact.address.empty(); }
  // Links belong to the endpoint, and answer `retry` until they are up.
  virtual Link& connect(PeerId peer, const Contact& contact) = 0;
  // Both sides have finished with each other: free the link once its frames are out, and report no loss.
  virtual void disconnect(PeerId /*peer*/) {}

  // Delivers frames and completions, and sends what was held back. True if anything happened.
  virtual bool poll() = 0;

  // Readable whenever a poll is due, timers included; -1 if the doorbell is rung instead.
  virtual int descriptor() const { return -1; }
  // Called before sleeping on the descriptor. False means poll again first.
  virtual bool may_sleep() { return true; }

  // Whether every frame would still arrive if this process exited now.
  virtual bool drained() = 0;
};

class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::string_view name() const = 0;
  // For people: which provider and device, if there is a choice.
  virtual std::string details() const { return {}; }
  // What a peer needs to reach any of our lanes: printable, with no blank, '=' or '|', and under 400 characters.
  virtual std::string address() const { return {}; }
  // Lane 0 is opened at once, and any other when a communicator first uses it, perhaps after its peers have.
  virtual std::unique_ptr<Endpoint> open(int lane, Sink& sink) = 0;

  // Any thread may call this. Null if the memory cannot be exposed, and frames must carry the data.
  virtual std::unique_ptr<Exposure> expose(const Buffer& /*memory*/) { return nullptr; }

  // The same transport on this rank's further cards, over which long messages are striped.
  std::vector<std::unique_ptr<Transport>> rails;
};

}  // namespace tutti::transport
