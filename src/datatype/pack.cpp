#include <array>

#include "datatype/long_double.hpp"
#include "datatype/on_device.hpp"
#include "datatype/run_groups.hpp"
#include "datatype/walk.hpp"

namespace tutti {
namespace {

using datatype::Address;
using datatype::byte_at;
using datatype::Field;
using datatype::Loop;
using datatype::Piece;
using datatype::Strided;

enum class Direction { pack, unpack };

// Moves bytes between the memory that is walked and a packed stream.
template <Direction kDirection>
class Mover {
 public:
  explicit Mover(const std::byte* stream) : stream_{reinterpret_cast<Address>(stream)} {}

  void run(Address at, Count length) {
    if constexpr (kDirection == Direction::pack) {
      os::copy_run(byte_at(stream_), byte_at(at), length);
    } else {
      os::copy_run(byte_at(at), byte_at(stream_), length);
    }
    stream_ += length;
  }

  bool repeat(Address at, Count stride, Count count, const Piece& body) {
    if (!body.loop) {
      blocks({at, stride}, {stream_, body.size}, count, body.size);
    } else if (body.loop->is_record() && count >= kFewestRecords) {
      records({at, stride}, count, body);
    } else {
      return false;
    }
    stream_ += count * body.size;
    return true;
  }

  static constexpr bool is_full() { return false; }

 private:
  static constexpr Count kFewestRecords = 4;

  static void blocks(Strided memory, Strided stream, Count count, Count length) {
    if constexpr (kDirection == Direction::pack) {
      copy_blocks(stream, memory, count, length);
    } else {
      copy_blocks(memory, stream, count, length);
    }
  }

  void records(Strided memory, Count count, const Piece& record) const {
    const Strided stream{stream_, record.size};
    constexpr bool kPacks = kDirection == Direction::pack;
    std::array<Field, Loop::kRecordRuns> fields;
    std::size_t used = 0;
    for (const auto& [run, start] : record.loop->items) {
      fields[used++] = {kPacks ? start : run.offset, kPacks ? run.offset : start, run.size};
    }
    copy_records(kPacks ? stream : memory, kPacks ? memory : stream, count, {fields.data(), used});
  }

  Address stream_;
};

template <Direction kDirection>
void move(const Buffer& buffer, const std::byte* stream, Count length) {
  Mover<kDirection> mover{stream};
  datatype::walk_buffer(mover, reinterpret_cast<Address>(buffer.data), buffer, 0, length);
}

template <Direction kDirection>
void move(std::span<const RunGroup> groups, Address origin, const std::byte* stream) {
  Mover<kDirection> mover{stream};
  for (const RunGroup& group : groups) {
    mover.repeat(origin + group.address, group.stride, group.count, {.size = group.length});
  }
}

}  // namespace

void pack(std::span<const RunGroup> from, std::uintptr_t origin, std::byte* to) {
  move<Direction::pack>(from, origin, to);
}

void unpack(const std::byte* from, std::span<const RunGroup> to, std::uintptr_t origin) {
  move<Direction::unpack>(to, origin, from);
}

void datatype::copy_bits(const Buffer& from, const Buffer& to) {
  const Count size = std::min(from.size, to.size);
  if (from.is_on_device() || to.is_on_device()) return copy_with_device(from, to);
  from.is_plain() ? move<Direction::unpack>(to, from.data, size) : move<Direction::pack>(from, to.data, size);
}

void datatype::copy_laid_out(Buffer from, Buffer to) {
  const Count size = std::min(from.size, to.size);
  if (from.data == to.data && from.layout == to.layout && from.skipped == to.skipped) return;
  const bool converts = from.is_converted() || to.is_converted();
  if (from.is_plain() || to.is_plain()) return converts ? copy_converting(from, to) : copy_bits(from, to);
  if (!converts && (from.is_on_device() || to.is_on_device())) return copy_with_device(from, to);

  std::array<std::byte, 8192> staging;
  for (Count done = 0; done < size; done += std::ssize(staging)) {
    const Buffer piece = Buffer::of(staging).part(0, size - done);
    copy(from.part(done), piece);
    copy(piece, to.part(done));
  }
}

}  // namespace tutti
