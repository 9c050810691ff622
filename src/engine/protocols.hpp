#pragma once
// How each kind of message travels to one peer.

#include <string>
#include <vector>

#include "transport/transport.hpp"

namespace tutti::engine {

enum class Protocol : std::uint8_t {
  // The data goes at once.
  slot,
  frame,
  frames,
  // The data waits for its receive.
  streamed,
  streamed_or_fetched,  // streaming is quicker, but only while the sender is there to do its half
  fetched,
  striped,          // in place of those three, where both ranks have several cards
  staged,           // in pieces through pinned memory
  between_devices,  // the receiver's device copies it, if it can; otherwise as staged
  by_card,          // the same with the receiver's network card
};

constexpr bool is_eager(Protocol protocol) { return protocol <= Protocol::frames; }

class Protocols {
 public:
  struct Row {
    MemoryKind kind;
    bool is_contiguous;
    Protocol protocol;
    Count up_to;
    transport::Link* link;
  };

  // With no link, rows that any link can carry out.
  explicit Protocols(transport::Link* link = nullptr);

  const Row& choose(const Buffer& data) const {
    const MemoryKind kind = data.is_on_device() ? MemoryKind::device : MemoryKind::host;
    const bool is_contiguous = data.is_contiguous() || data.is_on_device();  // gaps do not change a GPU's way
    const Row* row = rows_.data();
    while (data.size > row->up_to || row->is_contiguous != is_contiguous || row->kind != kind) ++row;
    return *row;
  }

  // A line for each row.
  std::string describe() const;

 private:
  void add(Row row);

  std::vector<Row> rows_;  // by ascending size within each kind and layout, whose last has no limit
};

// The payload of each frame of a message. The receiver can start after the first, but each costs both sides some work.
std::size_t frame_size_for(const transport::Link::Traits& traits, Count message_size);

// Into how long pieces the two ranks of a host cut a fetched message to copy it together; 0 if it is too short to
// share.
Count piece_size_for(Count message_size);

}  // namespace tutti::engine
