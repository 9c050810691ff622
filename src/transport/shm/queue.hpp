// A queue of frames in shared memory, with one reader. As an inbox it has many writers, and as a ring one.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>

#include "host/doorbell.hpp"
#include "os/copy.hpp"
#include "transport/frame.hpp"
#include "transport/shm/parcels.hpp"
#include "transport/shm/slot.hpp"

namespace tutti::transport::shm {

// How far a queue has been written or read. Both counts wrap.
struct alignas(8) Position {
  std::uint32_t slot;
  std::uint32_t data;
  bool operator==(const Position&) const = default;
};

struct alignas(4096) Queue {
  static constexpr std::uint32_t kSlots = 256;
  static constexpr std::uint32_t kDataSize = 256 << 10;
  static constexpr std::uint32_t kMaxFrame = Depot::kParcelSize;
  static constexpr std::uint32_t kPage = 4096;
  static constexpr int kStarvedBits = 1024;
  static constexpr int kGrants = 256;

  static std::uint32_t data_length(std::size_t size) {
    return size <= sizeof(Slot::payload) ? 0 : static_cast<std::uint32_t>(round_up(size, kCacheLine));
  }
  // Where a ring's frame of this size ends, if it follows `at`. The hardware prefetches page by page.
  static Position after(Position at, std::size_t size) {
    const std::uint32_t length = data_length(size);
    return {at.slot + 1, (length >= kPage ? round_up(at.data, kPage) : at.data) + length};
  }
  // Other writers may have moved an inbox's reader past `end`.
  static bool has_room(Position end, Position read) {
    return std::max(static_cast<std::int32_t>(end.slot - read.slot) - std::int64_t{kSlots},
                    static_cast<std::int32_t>(end.data - read.data) - std::int64_t{kDataSize}) <= 0;
  }

  // Takes room in an inbox and says where that ends, in constant time however many writers meet. A writer first makes
  // sure of room by adding to `reserved`, which it can undo, and only then takes its place in the order.
  std::optional<Position> claim(std::size_t size) {
    const std::uint64_t step = std::uint64_t{data_length(size)} << 32 | 1;
    // All three share a line. With no branch between them, it seldom leaves for another writer in between.
    const Position wanted = unpack(reserved.fetch_add(step) + step);
    const std::uint64_t taken = step * has_room(wanted, read.load());
    const Position end = unpack(claimed.fetch_add(taken) + taken);
    if (taken != 0) return end;
    reserved.fetch_sub(step);
    return std::nullopt;
  }
  // With no write, so that those who wait for room do not keep it from each other.
  bool seems_to_have_room(std::size_t size) const {
    const Position known_read = read.load();
    const Position at = unpack(reserved.load());
    return has_room({at.slot + 1, at.data + data_length(size)}, known_read);
  }
  // When the slots' count wraps, it carries into the data's, which at most skips a line.
  static Position unpack(std::uint64_t counts) {
    return {static_cast<std::uint32_t>(counts), static_cast<std::uint32_t>((counts >> 32) / kCacheLine * kCacheLine)};
  }

  // Fills the room that ends at `end`, which the caller has claimed.
  void write(Position end, std::uint16_t sender, const Header& header, const Payload& payload) {
    Slot& slot = slots[(end.slot - 1) % kSlots];
    const std::size_t size = payload.size();
    if (size <= sizeof(Slot::payload)) {
      payload.copy_to(slot.payload.data(), MemoryKind::shared);
    } else {
      const std::uint32_t start = end.data - data_length(size);
      payload.copy_to(&data[start % kDataSize], MemoryKind::shared);
      slot.place = {Parcel::none, start};
    }
    slot.publish(end.slot, sender, header, size);
  }

  // The writer sets its bit and then looks for room again; the reader publishes room and then looks at the bits.
  void mark_starved(int place) {
    auto& word = starved[place % kStarvedBits / 64];
    const std::uint64_t bit = std::uint64_t{1} << place % 64;
    if ((word.load() & bit) == 0) word.fetch_or(bit);
  }

  alignas(2 * kCacheLine) std::atomic<std::uint64_t> reserved;  // these two by an inbox's writers
  std::atomic<std::uint64_t> claimed;
  std::atomic<Position> read;
  alignas(2 * kCacheLine) std::atomic<std::uint32_t> slots_taken;  // unlike `read`, always current; seldom looked at
  alignas(2 * kCacheLine) std::array<std::atomic<std::uint64_t>, kStarvedBits / 64> starved;
  // These two are used in an inbox only, and belong to its lane.
  alignas(2 *
          kCacheLine) std::atomic<std::uint32_t> writes_to;  // one more than the place of the inbox that it is filling
  alignas(2 * kCacheLine) std::array<std::atomic<std::uint64_t>, kGrants> grants;  // see Grant
  alignas(2 * kCacheLine) std::array<Slot, kSlots> slots;
  // A frame that starts near the end runs on into the spare room.
  alignas(4096) std::array<std::byte, kDataSize + kMaxFrame> data;
};

// The one writer of a ring.
struct RingWriter {
  static constexpr std::uint32_t kSlotsAhead = 4;

  // As far as is known.
  bool has_free_slot() const { return written.slot - read.slot < Queue::kSlots; }

  // Asks the reader. If there is none, the reader will ring once there is.
  [[gnu::noinline]] bool find_room(Position end) {
    if (Queue::has_room(end, read = queue->read.load(std::memory_order_acquire))) return true;
    queue->mark_starved(sender);
    return Queue::has_room(end, read = queue->read.load());
  }
  // For a payload that fits its slot. Ring the doorbell next.
  [[gnu::always_inline]] void write_short(const Header& header, const Buffer& payload) {
    const std::uint32_t at = written.slot++;
    Slot& slot = queue->slots[at % Queue::kSlots];
    const std::uint16_t from = sender;
    copy(payload, Buffer::of(slot.payload.data(), std::ssize(slot.payload), MemoryKind::shared));
    slot.publish(at + 1, from, header, payload.size);
  }

  // For a frame that more may follow. Frames are a burst while the writer's count of polls stays the same.
  // In a burst, each store would wait for the reader to give up its line, so lines are taken ahead of time. Outside
  // one, that would only make the reader wait as it looks past a frame for the next.
  [[gnu::always_inline]] void extend_burst(std::uint32_t polls, std::size_t size = 0) {
    if (polls != burst_polls) {
      burst_polls = polls;
      burst_start = written.slot;
    } else if (written.slot - burst_start >= kSlotsAhead) {
      os::ask_to_write(&queue->slots[(written.slot + kSlotsAhead - 1) % Queue::kSlots]);
      constexpr std::uint32_t kLongestTakenAhead = 1024;
      const std::uint32_t length = size <= kLongestTakenAhead ? Queue::data_length(size) : 0;
      for (std::uint32_t at = (kSlotsAhead - 1) * length; at < kSlotsAhead * length; at += kCacheLine)
        os::ask_to_write(&queue->data[(written.data + at) % Queue::kDataSize]);
    }
  }

  // For a payload that is in the parcel already. Ring the doorbell next.
  void write_parcel(const Header& header, Parcel parcel, std::size_t size) {
    Slot& slot = queue->slots[written.slot++ % Queue::kSlots];
    slot.place.parcel = parcel;
    slot.publish(written.slot, sender, header, size);
  }

  Queue* queue;
  host::Doorbell& doorbell;
  std::uint16_t sender;
  Position written{};
  Position read{};  // as last seen
  std::uint32_t burst_polls = 0;
  std::uint32_t burst_start = 0;
};

class QueueReader {
 public:
  QueueReader(Queue& queue, Parcels& parcels) : queue_{&queue}, parcels_{&parcels} {}

  const Slot* peek() const { return written_slot(at_.slot); }
  const Header* later_header() const {
    constexpr std::uint32_t kFramesAhead = 4;
    const Slot* slot = written_slot(at_.slot + kFramesAhead);
    return slot ? &slot->header : nullptr;
  }

  // Moves past the slot, and calls `use` with its payload.
  template <class Use>
  [[gnu::always_inline]] void take(const Slot& slot, Use use) {
    skip();
    const std::size_t size = slot.size;
    if (size <= sizeof(Slot::payload)) [[likely]] {
      use(Bytes{slot.payload.data(), size});
    } else {
      take_long(slot.place, size, use);
    }
  }
  void skip() { queue_->slots_taken.store(++at_.slot, std::memory_order_relaxed); }

  // Room goes back a quarter at a time, so that few frames pay for the fence. A full queue always has that much.
  bool owes_room() const {
    return at_.slot - returned_.slot >= Queue::kSlots / 4 || at_.data - returned_.data >= Queue::kDataSize / 4;
  }

  // Calls `wake` with the bit of each writer that found the queue full.
  template <class Wake>
  void return_room(Wake wake) {
    returned_ = at_;
    queue_->read.store(at_);
    for (std::size_t word = 0; word < queue_->starved.size(); ++word) {
      if (queue_->starved[word].load() == 0) continue;
      for (std::uint64_t bits = queue_->starved[word].exchange(0); bits != 0; bits &= bits - 1) {
        wake(static_cast<int>(word * 64) + std::countr_zero(bits));
      }
    }
  }

  // For a ring that has no writer. Otherwise each slot's first use would wait for memory, or for the last writer's
  // core.
  void take_lines() const {
    for (Slot& slot : queue_->slots) slot.size = 0;
  }

  // Where long frames go only one way, parcels would pile up at one end. So one goes back for each that has come.
  Parcel parcel_for_answer() { return long_frames_ > 0 ? (--long_frames_, parcels_->take()) : Parcel::none; }
  Parcels& parcels() const { return *parcels_; }
  Queue& queue() const { return *queue_; }
  std::uint32_t next_slot() const { return at_.slot; }

 private:
  [[gnu::always_inline]] const Slot* written_slot(std::uint32_t position) const {
    const Slot& slot = queue_->slots[position % Queue::kSlots];
    return slot.turn.load(std::memory_order_acquire) == position + 1 ? &slot : nullptr;
  }

  template <class Use>
  [[gnu::always_inline]] void take_long(Slot::Place place, std::size_t size, Use use) {
    __builtin_prefetch(&queue_->slots[at_.slot % Queue::kSlots]);  // so that it travels with the payload
    const std::byte* payload = parcels_->contents(place.parcel);
    if (place.parcel == Parcel::none) {
      payload = &queue_->data[place.data_start % Queue::kDataSize];
      at_.data = static_cast<std::uint32_t>(place.data_start + round_up(size, kCacheLine));
    } else {
      os::ask_to_reuse(payload, size);
    }
    long_frames_ = std::min(long_frames_ + 1, Parcels::kMostHeld);
    parcels_->while_open(place.parcel, [&] { use(Bytes{payload, size}); });
  }

  Queue* queue_;
  Parcels* parcels_;
  Position at_{};
  Position returned_{};
  int long_frames_ = 0;
};

}  // namespace tutti::transport::shm
