#include "coll/arena.hpp"

#include <mutex>
#include <new>

#include "base/immortal.hpp"
#include "datatype/on_device.hpp"
#include "engine/biased_lock.hpp"

namespace tutti::coll {
namespace {

constexpr std::size_t kGrain = 2 << 10;
constexpr std::size_t kLargestKept = 34 << 10;  // a piece of a long vector, and its header

struct Shelf {
  std::array<void*, 8> blocks{};
  std::size_t count = 0;
};
struct Kept {
  engine::BiasedLock lock;
  std::array<Shelf, kLargestKept / kGrain> shelves;
};
constinit Immortal<Kept> kept;

}  // namespace

void* take_block(std::size_t size) {
  if (size > kLargestKept) return operator new(size);
  const std::lock_guard hold{kept->lock};
  Shelf& shelf = kept->shelves[(size - 1) / kGrain];
  return shelf.count > 0 ? shelf.blocks[--shelf.count] : operator new(round_up(size, kGrain));
}

void give_block(void* block, std::size_t size) {
  if (size > kLargestKept) return operator delete(block);
  const std::lock_guard hold{kept->lock};
  Shelf& shelf = kept->shelves[(size - 1) / kGrain];
  if (shelf.count == shelf.blocks.size()) return operator delete(block);
  shelf.blocks[shelf.count++] = block;
}

std::byte* Arena::allocate_outside(std::size_t size) {
  last_ = new (take_block(sizeof(Block) + size)) Block{last_, sizeof(Block) + size};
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
  give_block(block, size);
}

}  // namespace tutti::coll
