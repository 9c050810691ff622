#pragma once

#include "coll/arguments.hpp"

namespace tutti::coll {

class SubtreeSums;

// As the root of a reduction, makes it an allreduce.
inline constexpr int kEveryRank = -1;

// A reduction as the algorithms see it: packed streams, which may be cut at any multiple of `unit`.
struct Vectors {
  // Shorter ones pass through the host's memory, and so do all that are not for messages::reduce or reduce_scatter.
  static constexpr Count kShortestOnDevice = 1 << 20;

  Vectors(const Reduction& of, const Buffer& input, const Buffer& output)
      : in{input.data},
        out{output.data},
        size{of.bytes()},
        in_kind{input.kind},
        out_kind{output.kind},
        reduction_{&of},
        kernel_{of.kernel} {}

  Buffer input() const { return Buffer::of(in, size, in_kind); }
  Buffer output() const { return Buffer::of(out, size, out_kind); }
  // A device's, if either vector is on one.
  MemoryKind kind() const { return std::max(in_kind, out_kind); }

  [[gnu::always_inline]] void combine(const Buffer& left, const Buffer& right, const Buffer& result) const {
    if (!kernel_) [[unlikely]]
      return combine_slowly(left.data, right.data, result.data, result.size);
    tutti::reduce({*reduction_->op, *reduction_->type, kernel_}, left, right, result);
  }
  // result = left op right. The result may be either operand.
  [[gnu::always_inline]] void combine(const std::byte* left, const std::byte* right, std::byte* result,
                                      Count bytes) const {
    combine(Buffer::of(left, bytes), Buffer::of(right, bytes), Buffer::of(result, bytes));
  }
  // For an operand that came from a lower rank or a higher one.
  void combine_in_order(bool own_is_left, const std::byte* own, const std::byte* other, std::byte* result,
                        Count bytes) const {
    combine(own_is_left ? own : other, own_is_left ? other : own, result, bytes);
  }

  Count unit() const {
    if (kernel_) return reduction_->type->element()->size();
    return sums_ ? size : reduction_->type->size();
  }
  bool is_exact() const { return reduction_->op->is_exact(*reduction_->type); }

  Vectors between(const std::byte* input, std::byte* output) const {
    Vectors moved = *this;
    moved.in = input;
    moved.out = output;
    return moved;
  }
  Vectors between(const Buffer& input, const Buffer& output) const {
    Vectors moved = between(input.data, output.data);
    moved.in_kind = input.kind;
    moved.out_kind = output.kind;
    return moved;
  }

  // A reduction in place of one record, which `sums` knows how to combine.
  Vectors of_record(const SubtreeSums& sums, std::byte* record) const;

  const std::byte* in;
  std::byte* out;  // may be `in`; null at a rank that gets no result
  Count size;
  MemoryKind in_kind;
  MemoryKind out_kind;

 private:
  void combine_slowly(const std::byte* left, const std::byte* right, std::byte* result, Count bytes) const;

  const Reduction* reduction_;
  Kernel kernel_;
  const SubtreeSums* sums_ = nullptr;
};

}  // namespace tutti::coll
