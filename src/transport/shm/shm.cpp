#include "transport/shm/shm.hpp"

#include <vector>

#include "object/context.hpp"
#include "transport/shm/link.hpp"
#include "transport/shm/rings.hpp"

namespace tutti::transport::shm {
namespace {

// So that one busy sender cannot keep a poll from the others.
constexpr int kFramesPerTurn = 64;

// One for each rank. They follow the inboxes.
Depot* depots_of(const host::Host& host, int lane) {
  return reinterpret_cast<Depot*>(&inbox_of(host, 0, kLanes)) + std::ptrdiff_t{lane} * host.size();
}

class ShmEndpoint final : public Endpoint {
 public:
  ShmEndpoint(Transport& transport, host::Host& host, bool reaches_others, int lane, Sink& sink)
      : sink_{sink},
        parcels_{depots_of(host, lane), host.own_place()},
        inbox_{inbox_of(host, host.own_place(), lane), parcels_},
        rings_{host, inbox_.queue(), parcels_},
        transport_{transport},
        host_{host},
        reaches_others_{reaches_others},
        lane_{lane},
        links_(host.size()) {
    host.keep_near({reinterpret_cast<std::byte*>(&inbox_.queue()), sizeof(Queue)});
  }

  Link* find(PeerId peer) override {
    const int place = host_.place_of(peer);
    if (place < 0 || (!reaches_others_ && place != host_.own_place())) return nullptr;
    return &link_to(place);
  }

  Link& connect(PeerId peer, const Contact& /*contact*/) override { return *find(peer); }

  void disconnect(PeerId peer) override {
    const int place = host_.place_of(peer);
    if (place < 0) return;
    gone_.resize(host_.size());
    gone_[place] = true;
  }

  bool poll() override {
    // All are looked at first, so that their lines travel together.
    std::array<QueueReader*, Rings::kMost> ready;
    std::size_t count = 0;
    for (QueueReader* ring : rings_.in_use()) {
      if (ring->peek()) ready[count++] = ring;
    }
    for (QueueReader* ring : std::span{ready}.first(count)) deliver(*ring, kFramesPerTurn);
    bool worked = count > 0;
    if (inbox_.peek()) {
      deliver(inbox_, kFramesPerTurn);
      worked = true;
    }
    if (!owed_controls_.empty()) [[unlikely]]
      worked |= send_controls();
    if (reclaimer_ && !worked && !reclaimer_->reclaim_some()) reclaimer_ = nullptr;
    return worked || (!gone_.empty() && skip_abandoned_slot());
  }

  // What is in the peer's queue outlives this process.
  bool drained() override { return true; }

 private:
  ShmLink& link_to(int place) {
    if (!links_[place])
      links_[place] = std::make_unique<ShmLink>(transport_, host_, lane_, place, parcels_, reclaimer_);
    return *links_[place];
  }

  void deliver(QueueReader& reader, int most) {
    sink_.is_sated = false;
    for (const Slot* slot = nullptr; most > 0 && (slot = reader.peek()); --most) {
      if (sink_.is_sated && slot->header.kind != Header::kContinuation && most < kFramesPerTurn) break;
      const int sender = slot->sender;
      if ((slot->header.flags & kAnyControl) != 0) [[unlikely]] {
        reader.skip();
        obey(sender, Control{slot->header.flags});
      } else {
        reader.take(*slot, [&](Bytes payload) { sink_.on_frame(host_.peer_at(sender), slot->header, payload); });
        const int recalled = &reader == &inbox_ ? rings_.count_frame(sender) : -1;
        if (recalled >= 0) [[unlikely]]
          owed_controls_.emplace_back(recalled, kLeaveRing);
      }
      if (reader.owes_room()) [[unlikely]]
        return_room(reader);
    }
  }

  [[gnu::noinline]] void obey(int place, Control control) {
    if (control == kRingFollows) {
      link_to(place).ring_from_peer = &rings_.open(place);
    } else if (control == kLeaveRing) {
      owed_controls_.emplace_back(place, kRingLeft);
    } else {
      QueueReader& ring = *rings_.reader_of(place);
      deliver(ring, Queue::kSlots + kFramesPerTurn);  // all, sated or not
      return_room(ring);                              // which also tells the next sender where to start
      link_to(place).ring_from_peer = nullptr;
      rings_.close(place);
    }
  }

  [[gnu::noinline]] bool send_controls() {
    return std::erase_if(owed_controls_, [this](std::pair<int, Control> owed) {
             ShmLink& link = link_to(owed.first);
             return owed.second == kRingLeft ? link.leave_ring() : link.send({.flags = kLeaveRing}, {}) == Sent::done;
           }) > 0;
  }

  [[gnu::noinline]] void return_room(QueueReader& reader) {
    reader.return_room([this](int bit) {
      for (int place = bit; place < host_.size(); place += Queue::kStarvedBits) {
        host_.resident(place).doorbell.ring();
        link_to(place).note_starved();
        sink_.on_peer_starved(host_.peer_at(place));
      }
    });
  }

  // A writer that died between claiming a slot and filling it would block the inbox for ever.
  [[gnu::noinline]] bool skip_abandoned_slot() {
    if (Queue::unpack(inbox_.queue().claimed.load()).slot == inbox_.next_slot()) return false;
    for (int place = 0; place < host_.size(); ++place) {
      // That writer may find no room, and then rings nobody: so stay awake.
      if (!gone_[place] && inbox_of(host_, place, lane_).writes_to.load() == host_.own_place() + 1U) return true;
    }
    if (inbox_.peek()) return true;
    inbox_.skip();
    return_room(inbox_);
    return true;
  }

  Sink& sink_;
  Parcels parcels_;
  QueueReader inbox_;
  Rings rings_;
  std::vector<std::pair<int, Control>> owed_controls_;  // by the place that they go to
  ShmLink* reclaimer_ = nullptr;
  std::vector<bool> gone_;  // empty until a rank of this host is lost

  Transport& transport_;
  host::Host& host_;
  bool reaches_others_;
  int lane_;
  std::vector<std::unique_ptr<ShmLink>> links_;
};

class ShmTransport final : public Transport {
 public:
  ShmTransport(host::Host& host, bool reaches_others) : host_{host}, reaches_others_{reaches_others} {}

  std::string_view name() const override { return "shm"; }

  std::unique_ptr<Endpoint> open(int lane, Sink& sink) override {
    return std::make_unique<ShmEndpoint>(*this, host_, reaches_others_, lane, sink);
  }

  std::unique_ptr<Exposure> expose(const Buffer& memory) override {
    auto exposure = std::make_unique<Exposure>();
    exposure->start.address = reinterpret_cast<std::uint64_t>(memory.data);
    return exposure;
  }

 private:
  host::Host& host_;
  bool reaches_others_;
};

}  // namespace

std::unique_ptr<host::Host> join_host(const bootstrap::Job& job) {
  return std::make_unique<host::Host>(job.local_ranks, job.rank, job.seating, job.host_memory.get(),
                                      kLanes * (sizeof(Queue) + sizeof(Depot)), job.ancestor);
}

std::unique_ptr<Transport> make_transport(host::Host& host, bool reaches_others) {
  return std::make_unique<ShmTransport>(host, reaches_others);
}

}  // namespace tutti::transport::shm
