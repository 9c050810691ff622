#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <vector>

#include "transport/shm/parcels.hpp"
#include "transport/transport.hpp"

namespace tutti::engine {

using transport::Completion;
using transport::Header;
using transport::Sent;

// Each kind has one handler. A protocol tells its own messages apart by Header::detail.
enum class Kind : std::uint8_t {
  eager = 1,  // paid for with credit, and Header::word is the channel's
  offer,
  rendezvous,
  device,
  stripe,
  credit,
  onesided,
  dynamic,
  bond,
  revoke,
  agreement,
  tools,
  end,
};

constexpr Header header_of(Kind kind, auto detail, std::uint32_t word = 0, std::uint64_t first = 0,
                           std::uint64_t second = 0) {
  return {.kind = static_cast<std::uint8_t>(kind),
          .detail = static_cast<std::uint16_t>(detail),
          .word = word,
          .first = first,
          .second = second};
}

// A message's prefix reaches its handler in one piece, however long the body is.
inline constexpr std::size_t kMaxPrefix = 512;

class Lane;
class Channel;

// A frame's payload, which goes back to its link when this is destroyed. That needs the lane's lock.
using HeldBytes = std::unique_ptr<const std::byte, transport::shm::Parcels::Return>;

// A message whose first frame has come. The handler takes the prefix, then says where the rest goes.
// What it does not ask for is dropped.
class Arrival {
 public:
  Arrival(Channel& from, PeerId sender, const Header& first_header, Bytes first_bytes, Count size)
      : channel{from}, peer{sender}, header{first_header}, here_{first_bytes}, size_{size} {}

  template <class T>
  T take() {
    T value;
    std::memcpy(&value, here_.data(), sizeof value);
    here_ = here_.subspan(sizeof value);
    size_ -= static_cast<Count>(sizeof value);
    return value;
  }

  // Of what has not been taken.
  Count size() const { return size_; }
  bool is_whole() const { return static_cast<Count>(here_.size()) == size_; }
  Bytes bytes_so_far() const { return here_; }

  // Unpacks the rest into `to`, dropping what does not fit. True if that is done already;
  // otherwise the completion follows, before any later message from this peer is handled.
  bool land(const Buffer& to, Completion& completion) {
    if (!is_whole()) [[unlikely]]
      return land_slowly(to, completion);
    copy(Buffer::of(here_, MemoryKind::shared), to);
    return true;
  }

  // Leaves the rest where it is, if it is whole and lies in memory that the link can spare. Otherwise it is empty.
  HeldBytes hold();
  // Calls `use` with all the rest: now, or once it is here.
  void collect(std::function<void(Bytes)> use);

  Channel& channel;
  const PeerId peer;
  const Header& header;

 private:
  friend class Channel;

  bool land_slowly(const Buffer& to, Completion& completion);

  Bytes here_;
  Count size_;
};

// Runs under the lane's lock, on any thread. It may send; it must not wait, throw or call the user's code.
using Handler = void (*)(Lane&, Arrival&);

// Define one at namespace scope.
struct HandlerRegistration {
  HandlerRegistration(Kind kind, Handler handler);
};

}  // namespace tutti::engine
