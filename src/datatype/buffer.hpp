#pragma once

#include "base/types.hpp"
#include "datatype/datatype.hpp"
#include "os/copy.hpp"

namespace tutti {

// Memory seen as the stream of bytes that it packs to. It owns neither the memory nor the layout.
struct Buffer {
  std::byte* data = nullptr;
  Count size = 0;                    // of the stream
  const Datatype* layout = nullptr;  // null when the stream lies at `data` as it is

  static Buffer of(const void* base, Count count, const Datatype& type) {
    // Integer arithmetic, because the base may be MPI_BOTTOM.
    const auto address = reinterpret_cast<std::uintptr_t>(base);
    if (!type.is_contiguous(count)) [[unlikely]] {
      return {reinterpret_cast<std::byte*>(address), count * type.size(), &type};
    }
    return {reinterpret_cast<std::byte*>(address + type.true_lower_bound()), count * type.size()};
  }
  static Buffer of(const void* data, Count size) { return {static_cast<std::byte*>(const_cast<void*>(data)), size}; }
  static Buffer of(Bytes bytes) { return of(bytes.data(), static_cast<Count>(bytes.size())); }

  bool is_contiguous() const { return layout == nullptr; }
};

// Both start at any byte `offset` of the stream, and move exactly the span's size.
void pack(const Buffer& from, Count offset, MutableBytes to);
void unpack(Bytes from, const Buffer& to, Count offset);

// The same, where the span is memory that another core uses too. `following` bytes of the stream will be moved next.
inline void pack_to_shared(const Buffer& from, Count offset, MutableBytes to, Count following) {
  if (!from.is_contiguous()) return pack(from, offset, to);
  os::copy_to_shared(to.data(), from.data + offset, to.size(), following);
}
inline void unpack_from_shared(Bytes from, const Buffer& to, Count offset, Count following) {
  if (!to.is_contiguous()) return unpack(from, to, offset);
  os::copy_from_shared(to.data + offset, from.data(), from.size(), following);
}

// Copies the shorter stream's length.
void copy(const Buffer& from, const Buffer& to);

}  // namespace tutti
