#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "base/types.hpp"
#include "datatype/buffer.hpp"
#include "device/gpu.hpp"

namespace tutti::coll {

// Memory that is given back in bulk. Small collectives fit in the object itself.
class Arena {
  struct alignas(std::max_align_t) Block {
    Block* previous;
    std::size_t size;
    device::Gpu::Block on_device;
  };

 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  ~Arena() { rewind({}); }

  [[gnu::always_inline]] std::byte* allocate(std::size_t size) {
    size = round_up(size, alignof(std::max_align_t));
    if (size > inside_.size() - used_) [[unlikely]]
      return allocate_outside(size);
    return inside_.data() + std::exchange(used_, used_ + size);
  }

  Buffer allocate_on_device(Count size, MemoryKind kind);

  struct Mark {
    std::size_t used;
    Block* last;
  };
  Mark mark() const { return {used_, last_}; }
  // Gives back what was taken after the mark.
  void rewind(Mark mark) {
    used_ = mark.used;
    while (last_ != mark.last) give_back_last();
  }

 private:
  std::byte* allocate_outside(std::size_t size);
  void give_back_last();

  std::size_t used_ = 0;
  Block* last_ = nullptr;
  alignas(std::max_align_t) std::array<std::byte, 4096> inside_;
};

}  // namespace tutti::coll
