#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "transport/frame.hpp"
#include "transport/shm/parcels.hpp"

namespace tutti::transport::shm {

// Only `turn` is ever read as a flag, so old payload cannot pass for one.
struct alignas(kCacheLine) Slot {
  // The payload is in place already.
  void publish(std::uint32_t own_turn, std::uint16_t from, const Header& head, std::size_t length) {
    size = static_cast<std::uint16_t>(length);
    sender = from;
    header = head;
    turn.store(own_turn, std::memory_order_release);  // pairs with QueueReader::peek
  }

  // Where a payload lies that is too long for the slot.
  struct Place {
    Parcel parcel;
    std::uint32_t data_start;  // in the queue's data, if there is no parcel
  };

  std::atomic<std::uint32_t> turn;  // the slot's position plus one, once it is written
  std::uint16_t size;
  std::uint16_t sender;
  Header header;
  union {
    std::array<std::byte, 32> payload;
    Place place;
  };
};
static_assert(sizeof(Slot) == kCacheLine, "flag, header and payload must arrive as one cache line");

}  // namespace tutti::transport::shm
