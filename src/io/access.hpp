#pragma once

#include <memory>

#include "engine/spare_memory.hpp"
#include "io/view.hpp"

namespace tutti::io {

// One rank's read or write. It keeps its types and view, but not the memory.
struct Access {
  Direction direction = Direction::read;
  void* base = nullptr;
  Count count = 0;
  Ref<const Datatype> type;
  std::shared_ptr<const View> view;
  Range positions;
  bool locks = false;
  MemoryKind kind = MemoryKind::host;

  Buffer memory() const { return Buffer::of(base, count, *type).as(kind); }
};

// Does it with no help from other ranks, and returns how many bytes of the memory it moved.
Count transfer(Storage& storage, const Access& access);

// Memory that is not cleared, and grows without keeping its contents.
class Scratch {
 public:
  std::byte* reserve(Count size) {
    if (size > size_) {
      bytes_ = engine::spare_bytes(size);
      size_ = size;
    }
    return data();
  }
  std::byte* data() const { return bytes_.get(); }

 private:
  engine::SpareBytes bytes_;
  Count size_ = 0;
};

}  // namespace tutti::io
