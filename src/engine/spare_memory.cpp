#include "engine/spare_memory.hpp"

#include <array>
#include <bit>
#include <mutex>

#include "base/immortal.hpp"
#include "engine/biased_lock.hpp"

namespace tutti::engine {
namespace {

constexpr std::size_t kSmallestKept = 1 << 10;
constexpr std::size_t kLargestKept = 1 << 20;
constexpr std::size_t kMostBytesKept = 2 << 20;

struct Shelf {
  std::array<void*, 8> blocks{};
  std::size_t count = 0;
  std::size_t each = 0;
};
struct Kept {
  BiasedLock lock;
  std::size_t bytes = 0;
  std::array<Shelf, 4 * (std::bit_width(kLargestKept) + 1)> shelves;
};
constinit Immortal<Kept> kept;

// There are four sizes from each power of two to the next.
struct SizeClass {
  explicit SizeClass(std::size_t wanted)
      : shift{static_cast<int>(std::bit_width(wanted - 1)) - 3}, quarters{((wanted - 1) >> shift) + 1} {}
  std::size_t size() const { return quarters << shift; }
  Shelf& shelf() const { return kept->shelves[4 * std::size_t(shift) + quarters]; }

  int shift;
  std::size_t quarters;
};

bool is_kept(std::size_t size) { return size > kSmallestKept && size <= kLargestKept; }

}  // namespace

void* take_block(std::size_t size) {
  if (!is_kept(size)) return operator new(size);
  const SizeClass kind{size};
  const std::lock_guard hold{kept->lock};
  Shelf& shelf = kind.shelf();
  if (shelf.count == 0) return operator new(kind.size());
  kept->bytes -= kind.size();
  return shelf.blocks[--shelf.count];
}

void give_block(void* block, std::size_t size) {
  if (!is_kept(size)) return operator delete(block);
  const SizeClass kind{size};
  const std::lock_guard hold{kept->lock};
  Shelf& shelf = kind.shelf();
  if (shelf.count == shelf.blocks.size()) return operator delete(block);
  // The largest blocks make room, or an earlier phase of the program would hold it for ever.
  for (auto largest = kept->shelves.rbegin(); kept->bytes + kind.size() > kMostBytesKept;) {
    while (largest->count == 0) ++largest;
    kept->bytes -= largest->each;
    operator delete(largest->blocks[--largest->count]);
  }
  shelf.blocks[shelf.count++] = block;
  kept->bytes += shelf.each = kind.size();
}

}  // namespace tutti::engine
