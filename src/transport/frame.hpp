#pragma once

#include <cstdint>

#include "base/types.hpp"
#include "datatype/buffer.hpp"

namespace tutti::transport {

// Raise this with any change to what processes send each other.
inline constexpr std::uint32_t kWireVersion = 4;

// Transports carry a header untouched. All but `flags` belongs to the layers above.
struct Header {
  static constexpr std::uint8_t kContinuation = 0;  // the kind of a frame that continues a long message

  static constexpr std::uint8_t kPartial = 1;  // continuations follow at once
  static constexpr std::uint8_t kMayWait = 2;  // the sender will wait on it later, so it may be coalesced

  std::uint8_t kind = kContinuation;
  std::uint8_t flags = 0;
  std::uint16_t detail = 0;
  std::uint32_t word = 0;
  std::uint64_t first = 0;
  std::uint64_t second = 0;
};
static_assert(sizeof(Header) == 24, "a header and 32 bytes of payload share one cache line");

// A frame's payload, which is packed straight into the transport.
struct Payload {
  Bytes prefix;
  Buffer body;

  std::size_t size() const { return prefix.size() + static_cast<std::size_t>(body.size); }

  [[gnu::always_inline]] void copy_to(std::byte* to, MemoryKind kind = MemoryKind::host) const {
    if (!prefix.empty()) [[unlikely]]
      std::memcpy(to, prefix.data(), prefix.size());
    copy(body, Buffer::of(to + prefix.size(), body.size, kind));
  }
};

}  // namespace tutti::transport
