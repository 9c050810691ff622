#pragma once

#include <algorithm>

#include "base/types.hpp"
#include "datatype/datatype.hpp"
#include "device/device.hpp"
#include "os/copy.hpp"

namespace tutti {

enum class MemoryKind : std::uint8_t {
  host,    // the program's or our own
  pinned,  // our own, which a GPU can reach
  shared,  // the host's, in lines that pass between cores: a frame or a note
  device,  // a GPU's, or managed. Add the number of its device::Gpu.
};

namespace datatype {
MemoryKind kind_of(const void* address);
}

inline constinit const std::atomic<bool> kNoAssertion{false};

// Memory seen as the stream of bytes that it packs to. It owns neither the memory nor the layout.
struct Buffer {
  std::byte* data = nullptr;
  Count size = 0;                    // of the stream
  const Datatype* layout = nullptr;  // null when the stream lies at `data` as it is
  Count skipped : 56 = 0;            // bytes of the layout's stream that come before this one
  MemoryKind kind : 8 = MemoryKind::host;

  static Buffer of(const void* base, Count count, const Datatype& type) {
    // Integer arithmetic, because the base may be MPI_BOTTOM.
    const auto address = reinterpret_cast<std::uintptr_t>(base);
    if (!type.is_contiguous(count)) [[unlikely]] {
      return {reinterpret_cast<std::byte*>(address), count * type.size(), &type};
    }
    return {reinterpret_cast<std::byte*>(address + type.true_lower_bound()), count * type.size()};
  }
  // The program's own, which may be of any kind unless the program has asserted that it is the host's.
  [[gnu::always_inline]] static Buffer of_program(const void* base, Count count, const Datatype& type,
                                                  const std::atomic<bool>& is_hosts = kNoAssertion) {
    return of(base, count, type).classified(is_hosts);
  }
  [[gnu::always_inline]] Buffer classified(const std::atomic<bool>& is_hosts = kNoAssertion) const {
    Buffer known = *this;
    if (!device::is_ruled_out() && size > 0 && !is_hosts) [[unlikely]] {
      known.kind = datatype::kind_of(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(data) +
                                                                   (layout ? layout->true_lower_bound() : 0)));
    }
    return known;
  }
  static Buffer of(const void* data, Count size, MemoryKind kind = MemoryKind::host) {
    return {.data = static_cast<std::byte*>(const_cast<void*>(data)), .size = size, .kind = kind};
  }
  static Buffer of(Bytes bytes, MemoryKind kind = MemoryKind::host) {
    return of(bytes.data(), std::ssize(bytes), kind);
  }

  Buffer as(MemoryKind known) const {
    Buffer same = *this;
    same.kind = known;
    return same;
  }

  // About the layout alone. To hand `data` to anything but `copy` and `reduce`, ask `is_plain`.
  bool is_contiguous() const { return layout == nullptr; }
  bool is_converted() const { return layout && layout->is_converted(); }
  bool is_on_device() const { return kind >= MemoryKind::device; }
  // Whether the processor, the kernel and a network card can all take the stream from `data`.
  bool is_plain() const { return is_contiguous() && kind <= MemoryKind::shared; }

  // Of a contiguous one.
  MutableBytes bytes() const { return {data, static_cast<std::size_t>(size)}; }

  // At most `length` bytes of the stream from `offset`, which may lie past its end.
  Buffer part(Count offset, Count length = INT64_MAX) const {
    Buffer rest = *this;
    offset = std::min(offset, size);
    rest.size = std::min(size - offset, length);
    if (is_contiguous()) [[likely]] {
      rest.data += offset;
    } else {
      rest.skipped += offset;
    }
    return rest;
  }
};

namespace datatype {
void copy_laid_out(Buffer from, Buffer to);
}

// Copies the shorter stream's length. With `reduce`, this is all that touches the program's data.
[[gnu::always_inline]] inline void copy(const Buffer& from, const Buffer& to) {
  if (!from.is_plain() || !to.is_plain()) [[unlikely]]
    return datatype::copy_laid_out(from, to);
  const auto size = static_cast<std::size_t>(std::min(from.size, to.size));
  if (from.kind == MemoryKind::shared || to.kind == MemoryKind::shared) {
    if (size <= 2 * kCacheLine) return os::copy_run(to.data, from.data, size);
    return os::copy_between_cores(to.data, from.data, size,
                                  to.kind == MemoryKind::shared ? os::Shared::target : os::Shared::source);
  }
  if (from.data != to.data) os::copy_run(to.data, from.data, size);
}

}  // namespace tutti
