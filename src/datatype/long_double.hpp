#pragma once

#include "datatype/buffer.hpp"

namespace tutti::datatype {

// Processors differ in their long double. In a job that mixes them, a stream holds each as IEEE binary128, and a type
// that has any counts as having gaps, so that all its bytes pass through `copy`. Reductions then work on binary128.

// Before any type is made.
void make_long_double_portable();
bool is_long_double_portable();
// Processes whose streams mean the same have the same value.
int long_double_dialect();

// One side is plain, and the other has such a layout. Parts of one element must be unpacked in order.
void copy_converting(const Buffer& from, const Buffer& to);
// In pack.cpp: the same, with no conversion.
void copy_bits(const Buffer& from, const Buffer& to);

}  // namespace tutti::datatype
