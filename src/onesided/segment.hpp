#pragma once

#include <map>
#include <memory>

#include "object/object.hpp"
#include "onesided/attachments.hpp"
#include "onesided/lock_table.hpp"
#include "transport/transport.hpp"

namespace tutti::onesided {

// The part of a window's segment that is not the program's, in the host's memory.
struct Control {
  UpdateLock updates;
  Attachments::Signpost attached;
  LockTable locks;  // last, since its entries follow

  static Count size_for(int ranks) { return static_cast<Count>(sizeof(Control) + LockTable::entries_size(ranks)); }
};

// What peers need to know of a segment. Plain bytes, to be gathered.
struct SegmentCard {
  HandleIndex id = 0;
  bool is_dynamic = false;
  MemoryKind kind = MemoryKind::host;  // only its owner reaches a device's
  std::uintptr_t address = 0;
  Count size = 0;
  Count unit = 1;  // the bytes in one displacement, for the layer above
  // Offsets in the host's memory, or 0 for what does not lie there.
  std::uint64_t shared_at = 0;
  std::uint64_t control_at = 0;
};

// Memory of this process that peers may reach.
class Segment : public Object<Segment> {
 public:
  // Fresh zeroed memory.
  static Ref<Segment> allocate(Count size);
  // `size` bytes of a block, from `offset`.
  static Ref<Segment> in_block(HostBlock block, Count offset, Count size);
  // The program's own memory.
  static Ref<Segment> over(MutableBytes memory);
  // Offsets are addresses, and only what is attached may be reached.
  static Ref<Segment> dynamic();

  ~Segment();

  // Of a place that it holds.
  Buffer buffer_at(const Place& place) const {
    Buffer buffer = place.at(card_.address);
    buffer.kind = card_.kind;
    return card_.is_dynamic ? buffer.classified() : buffer;
  }
  const SegmentCard& card() const { return card_; }
  // Before the card is sent. Locks, attaching and updates of more than a word need this.
  void make_window(int ranks, Count unit);
  std::byte* data() const { return reinterpret_cast<std::byte*>(card_.address); }
  Control& control() const { return *reinterpret_cast<Control*>(control_.data()); }

  void attach(MutableBytes memory) { attached_.attach(memory, control().attached); }
  void detach(const void* base);
  bool holds(const Place& place) const;

  // The rest is for the message handler, under the lane's lock.

  // Networks reach a segment in pieces, each registered when first used, so unused memory is never pinned.
  static constexpr Count kPieceSize = 2 << 20;
  // Where the first of these bytes lies for the network. They are within one piece, and in a dynamic segment within one
  // region.
  std::optional<transport::RemoteAddress> expose(transport::Transport& transport, Interval bytes);

  // By rank, those who have sent lock notes. Only they get any.
  struct Correspondent {
    PeerId peer;
    HandleIndex segment;
  };
  std::map<int, Correspondent> correspondents;

 private:
  SegmentCard card_;
  HostBlock control_;
  Count control_size_ = 0;
  HostBlock block_;
  Attachments attached_;
  struct Exposed {
    Count region;  // where it begins
    std::unique_ptr<transport::Exposure> exposure;
  };
  std::mutex exposing_;
  std::map<std::pair<transport::Transport*, Count>, Exposed> exposures_;  // by their first bytes
};

}  // namespace tutti::onesided
