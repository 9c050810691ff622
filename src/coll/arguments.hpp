// What collectives work on. Each of these keeps its datatypes alive, but not the memory that it describes.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "datatype/buffer.hpp"
#include "datatype/op.hpp"

namespace tutti::coll {

// One buffer for each rank or neighbour.
class Blocks {
 public:
  Blocks() = default;

  // Equal blocks, one after another.
  Blocks(const Buffer& first, Count count, const Datatype& type)
      : first_{first}, stride_{count * type.extent()}, layout_{first_.layout} {}
  Blocks(const void* base, Count bytes_each) : first_{Buffer::of(base, bytes_each)}, stride_{bytes_each} {}
  // The same buffer for everyone.
  static Blocks repeated(const Buffer& buffer) {
    Blocks blocks;
    blocks.first_ = buffer;
    blocks.layout_ = buffer.layout;
    return blocks;
  }
  // Blocks of these sizes in bytes, one after another.
  static Blocks packed(const void* base, std::span<const Count> sizes);

  // Appends to blocks that began empty.
  void add(const Buffer& block);

  bool is_uniform() const { return !listed_; }
  // Whether they form one stream with no gaps.
  bool is_dense() const { return is_uniform() && first_.is_plain() && stride_ == first_.size; }
  Count size_of(int index) const { return is_uniform() ? first_.size : listed_->blocks[index].size; }
  Buffer operator[](int index) const {
    if (!is_uniform()) return listed_->blocks[index];
    Buffer block = first_;
    block.data = displaced(first_.data, index * stride_);
    return block;
  }
  Count total_size(int blocks) const;

  // Integer arithmetic, because the base may be MPI_BOTTOM.
  static std::byte* displaced(const void* base, Count bytes) {
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(base) + bytes);
  }

 private:
  struct Listed {
    std::vector<Buffer> blocks;
    std::vector<Ref<const Datatype>> layouts;
  };

  Buffer first_;
  Count stride_ = 0;
  Ref<const Datatype> layout_;
  std::shared_ptr<Listed> listed_;
};

// `in` and `out` are the same for a reduction in place. The one that a rank does not use may be anything.
struct Reduction {
  const void* in;
  void* out;
  Count count;
  Ref<const Datatype> type;
  Ref<const Op> op;
  Kernel kernel = op->kernel(*type);
  MemoryKind in_kind = MemoryKind::host;
  MemoryKind out_kind = MemoryKind::host;

  Count bytes() const { return count * type->size(); }
  Reduction part(Count first, Count elements) const {
    const Count offset = first * type->extent();
    return {
        Blocks::displaced(in, offset), Blocks::displaced(out, offset), elements, type, op, kernel, in_kind, out_kind};
  }
};

}  // namespace tutti::coll
