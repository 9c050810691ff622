#pragma once

#include <limits>

#include "datatype/loop.hpp"

namespace tutti::datatype {

// These fail with ErrorClass::value_too_large.
Count checked_sum(Count left, Count right);
Count checked_product(Count left, Count right);

// The least and the greatest of some displacements. Either may be absent.
struct Limits {
  static constexpr Count kNoLow = std::numeric_limits<Count>::max();
  static constexpr Count kNoHigh = std::numeric_limits<Count>::min();

  Count low = kNoLow;
  Count high = kNoHigh;

  void include(const Limits& other);
  // Covers every copy of this that is shifted by `first` to `last`.
  Limits swept(Count first, Count last) const;
};

// The geometry of a type map: where its bytes lie, and its bounds.
struct Shape {
  Piece piece;
  Limits data;
  Limits padded;   // the data, and the padding at the end of each type that it comes from
  Limits markers;  // set by resizing, MPI_LB and MPI_UB
  Count alignment = 1;

  Count lower_bound() const;
  Count extent() const;

  // For a finished type, whose padding counts in the types that are built on it.
  Shape with_padding() const;
  Shape shifted(Count bytes) const;
  Shape resized(Count lower_bound, Count extent) const;
  Shape repeated(Program& program, Count count, Count stride) const;
};

// Lays shapes one after another in the stream.
class ShapeSequence {
 public:
  void add(const Shape& shape);
  Shape finish(Program& program);

 private:
  Shape whole_;
  std::vector<Piece> pieces_;
};

}  // namespace tutti::datatype
