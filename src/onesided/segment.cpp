#include "onesided/segment.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <vector>

#include "base/immortal.hpp"
#include "engine/failure.hpp"

namespace tutti::onesided {

namespace {

// Taking and freeing shared memory would be most of the cost of a short-lived window.
constexpr Count kSpareControlSize = 16 << 10;
constexpr std::size_t kMostSpareControls = 4;
constinit std::mutex spare_mutex;
Immortal<std::vector<HostBlock>> spare_controls;

HostBlock take_control(Count size) {
  const std::lock_guard hold{spare_mutex};
  if (size > kSpareControlSize || spare_controls->empty())
    return HostBlock::allocate(std::max(size, kSpareControlSize));
  HostBlock block = std::move(spare_controls->back());
  spare_controls->pop_back();
  return block;
}

}  // namespace

Segment::~Segment() {
  const std::lock_guard hold{spare_mutex};
  if (!control_.data() || control_size_ > kSpareControlSize || spare_controls->size() == kMostSpareControls ||
      engine::lost_peer_count != 0)
    return;
  std::memset(control_.data(), 0, control_size_);
  spare_controls->push_back(std::move(control_));
}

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
  control_ = take_control(Control::size_for(ranks));
  control_size_ = Control::size_for(ranks);
  card_.control_at = control_.offset();
  card_.unit = unit;
}

bool Segment::holds(const Place& place) const {
  return card_.is_dynamic ? attached_.hold(place) : Interval{0, card_.size}.contains(place.bounds());
}

void Segment::detach(const void* base) {
  const std::lock_guard hold{exposing_};
  attached_.detach(base, control().attached);
  std::erase_if(exposures_,
                [&](const auto& entry) { return entry.second.region == reinterpret_cast<std::intptr_t>(base); });
}

std::optional<transport::RemoteAddress> Segment::expose(transport::Transport& transport, Interval bytes) {
  const std::lock_guard hold{exposing_};
  const Interval region = card_.is_dynamic ? attached_.region_on_host(bytes.begin) : Interval{0, card_.size};
  const Count start = bytes.begin / kPieceSize * kPieceSize;
  const Interval piece{std::max(start, region.begin), std::min(start + kPieceSize, region.end)};
  if (piece.size() <= 0 || !piece.contains(bytes)) return std::nullopt;
  Exposed& exposed = exposures_[{&transport, piece.begin}];
  if (!exposed.exposure) exposed = {region.begin, transport.expose(Place{piece.begin, piece.size()}.at(card_.address))};
  if (!exposed.exposure) return std::nullopt;
  return transport::RemoteAddress{exposed.exposure->start.address + (bytes.begin - piece.begin),
                                  exposed.exposure->start.key};
}

}  // namespace tutti::onesided
