#include "datatype/shape.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tutti::datatype {
namespace {

[[noreturn]] void fail_too_large() {
  fail(ErrorClass::value_too_large,
       "The datatype's size or extent does not fit 64 bits. Check its counts, strides and displacements.");
}

Count checked_distance(Count from, Count to) { return checked_sum(to, checked_product(from, -1)); }

}  // namespace

Count checked_sum(Count left, Count right) {
  Count sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) fail_too_large();
  return sum;
}

Count checked_product(Count left, Count right) {
  Count product = 0;
  if (__builtin_mul_overflow(left, right, &product)) fail_too_large();
  return product;
}

void Limits::include(const Limits& other) {
  low = std::min(low, other.low);
  high = std::max(high, other.high);
}

Limits Limits::swept(Count first, Count last) const {
  const Limits result{low == kNoLow ? low : checked_sum(low, std::min(first, last)),
                      high == kNoHigh ? high : checked_sum(high, std::max(first, last))};
  if (low != kNoLow && high != kNoHigh) checked_distance(result.low, result.high);
  return result;
}

Count Shape::lower_bound() const {
  if (markers.low != Limits::kNoLow) return markers.low;
  if (markers.high != Limits::kNoHigh) return std::min(data.low, markers.high);
  return piece.size == 0 ? 0 : data.low;
}

Count Shape::extent() const {
  const Count lower = lower_bound();
  if (markers.high != Limits::kNoHigh) return checked_distance(lower, markers.high);
  const Count unpadded = checked_distance(lower, std::max(padded.high, lower));
  return checked_sum(unpadded, -unpadded & (alignment - 1));
}

// The standard would forget this padding. MPICH and Open MPI do not, and mpi4py needs every block to lie within the
// extent.
Shape Shape::with_padding() const {
  Shape result = *this;
  if (piece.size > 0 && markers.high == Limits::kNoHigh) result.padded.high = checked_sum(lower_bound(), extent());
  return result;
}

Shape Shape::shifted(Count bytes) const {
  Shape result{piece, data.swept(bytes, bytes), padded.swept(bytes, bytes), markers.swept(bytes, bytes), alignment};
  if (piece.size > 0) result.piece.offset += bytes;
  return result;
}

Shape Shape::resized(Count lower_bound, Count extent) const {
  return {piece, data, padded, {lower_bound, checked_sum(lower_bound, extent)}, alignment};
}

Shape Shape::repeated(Program& program, Count count, Count stride) const {
  if (count == 0) return {};
  checked_product(count, piece.size);
  const Count last = checked_product(count - 1, stride);
  Shape result{{}, data.swept(0, last), padded.swept(0, last), markers.swept(0, last), alignment};
  result.piece = program.repeat(count, stride, piece);
  return result;
}

void ShapeSequence::add(const Shape& shape) {
  whole_.piece.size = checked_sum(whole_.piece.size, shape.piece.size);
  whole_.data.include(shape.data);
  whole_.padded.include(shape.padded);
  whole_.markers.include(shape.markers);
  whole_.alignment = std::max(whole_.alignment, shape.alignment);
  append(pieces_, shape.piece);
}

Shape ShapeSequence::finish(Program& program) {
  if (whole_.piece.size > 0) checked_distance(whole_.data.low, whole_.data.high);
  whole_.piece = program.sequence(pieces_);
  return whole_;
}

}  // namespace tutti::datatype
