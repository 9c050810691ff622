#pragma once

#include "datatype/recipe.hpp"
#include "shmem/entry.hpp"

namespace tutti::shmem {

// A block of elements of `width` bytes, whose next one lies `stride` elements further on.
inline Ref<const Datatype> spaced_element(int width, std::ptrdiff_t stride, Count block = 1) {
  using Kind = datatype::Argument::Kind;
  const Ref<const Datatype> element = datatype::make_contiguous(block * width, predefined_type(TypeId::mpi_byte));
  Ref<Datatype> spaced = datatype::make_datatype(
      {datatype::Combiner::resized, {{Kind::address, {0}}, {Kind::address, {stride * width}}}, {element}});
  spaced->commit();
  return spaced.get();
}

// From the first element's address to the last one's, in bytes. Fails if that cannot be counted.
inline Count reach_of(std::size_t count, int width, std::ptrdiff_t stride) {
  Count step = 0;
  if (__builtin_mul_overflow(stride, width, &step)) fail(ErrorClass::arg, "The stride {} fits in no memory.", stride);
  return size_of(count - 1, step);
}

}  // namespace tutti::shmem
