#include "coll/arguments.hpp"

namespace tutti::coll {

Blocks Blocks::packed(const void* base, std::span<const Count> sizes) {
  Blocks blocks;
  Count offset = 0;
  for (const Count size : sizes) {
    blocks.add(Buffer::of(displaced(base, offset), size));
    offset += size;
  }
  return blocks;
}

void Blocks::add(const Buffer& block) {
  if (!listed_) listed_ = std::make_shared<Listed>();
  listed_->blocks.push_back(block);
  if (block.layout && (listed_->layouts.empty() || listed_->layouts.back().get() != block.layout)) {
    listed_->layouts.emplace_back(block.layout);
  }
}

Count Blocks::total_size(int blocks) const {
  if (is_uniform()) return blocks * first_.size;
  Count total = 0;
  for (const Buffer& block : listed_->blocks) total += block.size;
  return total;
}

}  // namespace tutti::coll
