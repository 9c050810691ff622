// For what is needed briefly, again and again. At these sizes malloc is slow, or gives the pages back to the kernel and
// faults them in anew; so a few blocks of each size are kept.
#pragma once

#include <cstddef>
#include <memory>

namespace tutti::engine {

void* take_block(std::size_t size);
void give_block(void* block, std::size_t size);

struct GiveBlock {
  void operator()(std::byte* block) const { give_block(block, size); }
  std::size_t size;
};
using SpareBytes = std::unique_ptr<std::byte, GiveBlock>;

inline SpareBytes spare_bytes(std::size_t size) { return {static_cast<std::byte*>(take_block(size)), {size}}; }

}  // namespace tutti::engine
