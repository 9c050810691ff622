#include "coll/arena.hpp"

#include <new>

#include "datatype/on_device.hpp"
#include "engine/spare_memory.hpp"

namespace tutti::coll {

std::byte* Arena::allocate_outside(std::size_t size) {
  last_ = new (engine::take_block(sizeof(Block) + size)) Block{last_, sizeof(Block) + size};
  return reinterpret_cast<std::byte*>(last_ + 1);
}

Buffer Arena::allocate_on_device(Count size, MemoryKind kind) {
  Buffer room{.size = size, .kind = kind};
  device::Gpu::Block block = datatype::gpu_of(room).device_block(size);
  if (!(room.data = block.data())) return Buffer::of(allocate(size), size);
  allocate_outside(0);
  last_->on_device = std::move(block);
  return room;
}

void Arena::give_back_last() {
  Block* const block = std::exchange(last_, last_->previous);
  const std::size_t size = block->size;
  std::destroy_at(block);
  engine::give_block(block, size);
}

}  // namespace tutti::coll
