#include "engine/protocols.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "datatype/long_double.hpp"

namespace tutti::engine {
namespace {

constexpr Count kAnySize = INT64_MAX;
constexpr transport::Link::Traits kUnknownLink{.eager_limit = 16 << 10};

// The size from which `later` is the cheaper.
Count crossing(transport::Cost earlier, transport::Cost later) {
  if (later.per_byte >= earlier.per_byte) return kAnySize;
  return static_cast<Count>((later.nanoseconds - earlier.nanoseconds) / (earlier.per_byte - later.per_byte));
}

std::string describe_limit(Count size) {
  if (size == kAnySize) return "larger";
  return size % 1024 == 0 ? fmt::format("up to {} KiB", size / 1024) : fmt::format("up to {} B", size);
}

std::string_view describe_way(const Protocols::Row& row) {
  constexpr std::array<std::string_view, 10> kWays{"in the slot",
                                                   "in one frame",
                                                   "in frames, at once",
                                                   "in frames, once it is received",
                                                   "in frames while the sender waits, otherwise by a single copy",
                                                   "by a single copy",
                                                   "in stripes over several cards",
                                                   "in pieces, through pinned memory",
                                                   "from device to device",
                                                   "straight through the network card"};
  const bool is_refused =
      row.kind == MemoryKind::host && row.protocol > Protocol::streamed && !row.link->reaches_memory();
  return kWays[static_cast<std::size_t>(is_refused ? Protocol::streamed : row.protocol)];
}

}  // namespace

Protocols::Protocols(transport::Link* link) {
  const transport::Link::Traits& traits = link ? link->traits : kUnknownLink;
  for (const bool is_contiguous : {true, false}) {
    const auto add_up_to = [&](Count size, Protocol protocol) {
      add({MemoryKind::host, is_contiguous, protocol, size, link});
    };
    add_up_to(traits.slot_size, Protocol::slot);
    add_up_to(std::min(static_cast<Count>(frame_size_for(traits, 0)), traits.eager_limit), Protocol::frame);
    // Programs lean on buffering, so data goes at once for as long as the link can hold it, whatever that costs.
    add_up_to(traits.eager_limit, Protocol::frames);
    if (is_contiguous && traits.by_get) {
      add_up_to(crossing(traits.in_frames, *traits.by_get),
                link->waiting_hint() ? Protocol::streamed_or_fetched : Protocol::streamed);
      add_up_to(kAnySize, Protocol::fetched);
    }
    add_up_to(kAnySize, Protocol::streamed);
  }
  const bool is_near = link && link->waiting_hint();
  add({MemoryKind::device, true, Protocol::frames, traits.eager_limit, link});
  if (traits.reaches_devices) add({MemoryKind::device, true, Protocol::by_card, kAnySize, link});
  add({MemoryKind::device, true, is_near ? Protocol::between_devices : Protocol::staged, kAnySize, link});
}

// Leaves out a row that the one before it covers.
void Protocols::add(Row row) {
  const bool follows =
      !rows_.empty() && rows_.back().kind == row.kind && rows_.back().is_contiguous == row.is_contiguous;
  if (row.up_to > (follows ? rows_.back().up_to : 0)) rows_.push_back(row);
}

std::string Protocols::describe() const {
  std::string text;
  for (const Row* before = nullptr; const Row& row : rows_) {
    const bool is_first = !before || before->up_to == kAnySize;
    const std::string_view heading = row.kind == MemoryKind::device ? "GPU memory"
                                     : row.is_contiguous            ? "host memory"
                                                                    : "host memory with gaps";
    text += fmt::format("  {:<23}{:<15}{}\n", is_first ? heading : "", describe_limit(row.up_to), describe_way(row));
    before = &row;
  }
  if (datatype::is_long_double_portable())
    text += fmt::format("  {:<38}as binary128, like memory with gaps\n", "long double");
  return text;
}

std::size_t frame_size_for(const transport::Link::Traits& traits, Count message_size) {
  constexpr std::size_t kFewFrames = 8;
  if (traits.least_cut == 0) return traits.max_frame;
  const auto size = static_cast<std::size_t>(message_size);
  const std::size_t least = std::clamp(std::bit_floor(size / kFewFrames), traits.least_cut, traits.max_frame);
  // A short last frame would cost as much work as a whole one.
  return size < least ? least : std::min(round_up(size / (size / least) + 1, 1024), traits.max_frame);
}

Count piece_size_for(Count message_size) {
  // A system call costs as much as copying some kilobytes, so pieces are large; but the last one is waited for.
  constexpr Count kSmallest = 32 << 10;
  constexpr Count kUsual = 512 << 10;
  constexpr Count kMostPieces = 1 << 12;
  if (message_size < 2 * kSmallest) return 0;
  // An even number, so that two cores finish together.
  const Count pieces = std::min(round_up((message_size + kUsual - 1) / kUsual, 2), kMostPieces);
  return round_up((message_size + pieces - 1) / pieces, 4096);
}

}  // namespace tutti::engine
