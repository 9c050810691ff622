#include "transport/shm/link.hpp"

namespace tutti::transport::shm {
namespace {

constexpr std::uint32_t kHalf = Queue::kDataSize / 2;
// Once in so many bytes, a writer looks whether it can skip ahead.
constexpr std::uint32_t kWarmStretch = 16 << 10;

// Two cores that each copy through a ring beat the kernel's single copy, which pins every page, but ranks that take
// turns on a core copy twice. The figures for near cores were measured, and those for far ones are estimates.
Link::Traits traits_for(const host::Host& host, int place) {
  constexpr double kSystemCall = 1000;
  constexpr double kPinningPerByte = 0.03;
  constexpr std::array<Cost, 4> kCrossings{{{25, 0.04}, {70, 0.06}, {90, 0.08}, {130, 0.11}}};  // by distance
  const Cost crossing = kCrossings[static_cast<std::size_t>(host.distance_to(place))];
  const bool take_turns = host.is_crowded() || place == host.own_place();
  return {.max_frame = Queue::kMaxFrame,
          .eager_limit = kHalf,
          .least_cut = 16 << 10,
          .slot_size = sizeof(Slot::payload),
          .in_frames = {3 * crossing.nanoseconds, (take_turns ? 2 : 1) * crossing.per_byte},
          .by_get = Cost{2 * crossing.nanoseconds + kSystemCall, crossing.per_byte + kPinningPerByte}};
}

}  // namespace

ShmLink::ShmLink(Transport& carrier, host::Host& host, int lane, int place, Parcels& parcels, ShmLink*& reclaimer)
    : Link{carrier, traits_for(host, place)},
      writer_{nullptr, host.resident(place).doorbell, static_cast<std::uint16_t>(host.own_place())},
      inbox_{inbox_of(host, place, lane)},
      reclaimer_{reclaimer},
      parcels_{parcels},
      host_{host},
      place_{place},
      writes_to_{inbox_of(host, host.own_place(), lane).writes_to} {}

Sent ShmLink::send(const Header& header, const Payload& payload) {
  if (!ring_to_peer) [[unlikely]]
    return send_through_inbox(header, payload);
  if (payload.size() > sizeof(Slot::payload) && send_in_parcel(header, payload)) return Sent::done;
  Position end = Queue::after(writer_.written, payload.size());
  if ((end.data - 1) / kWarmStretch != (writer_.written.data - 1) / kWarmStretch &&
      header.kind != Header::kContinuation) {
    skip_to_next_half();
    end = Queue::after(writer_.written, payload.size());
  }
  if (!Queue::has_room(end, writer_.read) && !writer_.find_room(end)) [[unlikely]]
    return Sent::retry;
  writer_.written = end;
  writer_.queue->write(end, writer_.sender, header, payload);
  writer_.doorbell.ring();
  if (header.kind == Header::kContinuation && (header.flags & Header::kPartial) == 0) [[unlikely]]
    end_long_message();
  return Sent::done;
}

bool ShmLink::send_in_parcel(const Header& header, const Payload& payload) {
  if (!writer_.has_free_slot() && !writer_.find_room(Queue::after(writer_.written, 0))) return false;
  const Parcel parcel = ring_from_peer ? ring_from_peer->parcel_for_answer() : Parcel::none;
  if (parcel == Parcel::none) return false;
  payload.copy_to(parcels_.contents(parcel), MemoryKind::shared);
  writer_.write_parcel(header, parcel, payload.size());
  writer_.doorbell.ring();
  return true;
}

void ShmLink::end_long_message() {
  const std::uint32_t used = writer_.written.data % kHalf;
  skip_to_next_half();
  if (writer_.written.data % kHalf != 0) return;
  reclaimed_ = writer_.written.data;
  reclaim_end_ = reclaimed_ + used;
  reclaimer_ = this;
}

bool ShmLink::reclaim_some() {
  constexpr int kLinesAtOnce = 16;
  if (!ring_to_peer || static_cast<std::int32_t>(writer_.written.data - reclaimed_) > 0) return false;
  for (int i = 0; i < kLinesAtOnce && reclaimed_ != reclaim_end_; ++i, reclaimed_ += kCacheLine) {
    os::ask_to_write(&writer_.queue->data[reclaimed_ % Queue::kDataSize]);
  }
  return reclaimed_ != reclaim_end_;
}

// Going right round all of its rings would push a rank's own data out of the cache. So while the reader keeps up, the
// writer uses only the start of each half. It moves to a half only if all of that is free.
void ShmLink::skip_to_next_half() {
  const std::uint32_t start = round_up(writer_.written.data, kHalf);
  writer_.read = writer_.queue->read.load(std::memory_order_acquire);
  if (Queue::has_room({writer_.written.slot, start + kHalf}, writer_.read)) writer_.written.data = start;
}

[[gnu::noinline]] Sent ShmLink::send_through_inbox(const Header& header, const Payload& payload) {
  enter_ring_if_granted();
  return ring_to_peer ? send(header, payload) : write_to_inbox(header, payload);
}

Sent ShmLink::write_to_inbox(const Header& header, const Payload& payload) {
  std::optional<Position> end;
  writes_to_.store(place_ + 1, std::memory_order_release);
  if (!inbox_was_full_) end = inbox_.claim(payload.size());
  if (!end) [[unlikely]] {
    inbox_.mark_starved(writer_.sender);
    if (inbox_.seems_to_have_room(payload.size())) end = inbox_.claim(payload.size());
  }
  if (end) inbox_.write(*end, writer_.sender, header, payload);
  writes_to_.store(0, std::memory_order_release);
  inbox_was_full_ = !end;
  if (!end) return Sent::retry;
  inbox_written_ = end->slot;
  writer_.doorbell.ring();
  return Sent::done;
}

void ShmLink::enter_ring_if_granted() {
  const auto grant = std::bit_cast<Grant>(Grant::word_for(inbox_, writer_.sender).load(std::memory_order_acquire));
  if (grant.sender != writer_.sender + 1U || !can_map_) return;
  try {
    if (!ring_.data())
      ring_ = host_.memory().map({grant.page * os::page_size(), round_up(sizeof(Queue), os::page_size())});
  } catch (const Error&) {
    can_map_ = false;  // the inbox serves just as well, only slower
    return;
  }
  if (write_to_inbox({.flags = kRingFollows}, {}) != Sent::done) return;
  writer_.queue = reinterpret_cast<Queue*>(ring_.data());
  writer_.written = writer_.read = writer_.queue->read.load(std::memory_order_acquire);
  reclaimed_ = reclaim_end_ = writer_.written.data;
  ring_to_peer = &writer_;
}

bool ShmLink::leave_ring() {
  if (write_to_inbox({.flags = kRingLeft}, {}) != Sent::done) return false;
  ring_to_peer = nullptr;
  ring_ = {};
  return true;
}

// A peer that has taken all our frames has done what it can, so its helper would wake for nothing.
void ShmLink::nudge() {
  const auto is_behind = [](const Queue& queue, std::uint32_t written) {
    return written - queue.slots_taken.load(std::memory_order_relaxed) - 1 < Queue::kSlots;
  };
  if (std::exchange(is_starved_, false) || is_behind(inbox_, inbox_written_) ||
      (ring_to_peer && is_behind(*writer_.queue, writer_.written.slot))) {
    host_.resident(place_).call_helper();
  }
}

Sent ShmLink::get(const Buffer& to, RemoteAddress from, Completion& /*completion*/) {
  return host_.read(place_, to.bytes(), from.address) ? Sent::done : Sent::failed;
}

Sent ShmLink::put(Bytes from, RemoteAddress to, Completion& /*completion*/) {
  return host_.write(place_, from, to.address) ? Sent::done : Sent::failed;
}

}  // namespace tutti::transport::shm
