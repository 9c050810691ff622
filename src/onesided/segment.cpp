#include "onesided/segment.hpp"

#include <algorithm>

namespace tutti::onesided {

Ref<Segment> Segment::over(MutableBytes memory) {
  auto segment = make_ref<Segment>();
  segment->card_ = {.id = segment->index(),
                    .kind = Buffer::of(memory).classified().kind,
                    .address = reinterpret_cast<std::uintptr_t>(memory.data()),
                    .size = static_cast<Count>(memory.size()),
                    .shared_at = HostBlock::offset_of(memory)};
  return segment;
}

Ref<Segment> Segment::allocate(Count size) {
  HostBlock block = HostBlock::allocate(size);
  block.back(0, size);
  return in_block(std::move(block), 0, size);
}

Ref<Segment> Segment::in_block(HostBlock block, Count offset, Count size) {
  Ref<Segment> segment = over({block.data() + offset, static_cast<std::size_t>(size)});
  segment->card_.shared_at = block.offset() + offset;
  segment->block_ = std::move(block);
  return segment;
}

Ref<Segment> Segment::dynamic() {
  Ref<Segment> segment = over({});
  segment->card_.is_dynamic = true;
  return segment;
}

void Segment::make_window(int ranks, Count unit) {
  control_ = HostBlock::allocate(Control::size_for(ranks));
  card_.control_at = control_.offset();
  card_.unit = unit;
}

bool Segment::holds(const Place& place) const {
  return card_.is_dynamic ? attached_.hold(place) : Interval{0, card_.size}.contains(place.bounds());
}

const transport::Exposure* Segment::expose(transport::Transport& transport, Count piece) {
  const Count offset = piece * kPieceSize;
  if (offset < 0 || offset >= card_.size) return nullptr;
  auto& exposure = exposures_[{&transport, piece}];
  if (!exposure) exposure = transport.expose(Buffer::of(data() + offset, std::min(kPieceSize, card_.size - offset)));
  return exposure.get();
}

}  // namespace tutti::onesided
