#include "datatype/long_double.hpp"

#include <cfloat>

#include "datatype/builtin.hpp"
#include "datatype/numbers.hpp"
#include "datatype/signature.hpp"
#include "datatype/structure.hpp"

namespace tutti::datatype {
namespace {

bool is_portable = false;

constexpr Count kWidestElement = 32;
using Staging = std::array<std::byte, 8192 + 2 * kWidestElement>;

// Where the element begins that holds this byte of the stream.
Count element_start(const Datatype& type, Count offset) { return longest_prefix(type, &Tally::bytes, offset).bytes; }

// Of whole elements, which begin at `start` in the stream.
template <class From, class To>
void convert_all(const Datatype& type, Count start, const Buffer& piece) {
  std::byte* next = piece.data;
  for_each_element(type, start, piece.size, [&](TypeId id, Count count) {
    std::byte* const end = next + count * builtin(id).size;
    for (; builtin(id).format == Format::long_double && next < end; next += sizeof(Quad))
      store(next, static_cast<To>(load<From>(next)));
    next = end;
  });
}

Buffer stretch_of(Buffer memory, Count start, Count size) {
  memory.skipped = start;
  memory.size = size;
  return memory;
}

void pack_converting(const Buffer& from, const Buffer& to) {
  Staging staging;
  const Count first = element_start(*from.layout, from.skipped);
  const Count last = element_start(*from.layout, from.skipped + to.size - 1);
  Count end = from.skipped + to.size;
  while (element_start(*from.layout, end) == last) ++end;
  const Buffer piece = Buffer::of(staging.data(), end - first);
  copy_bits(stretch_of(from, first, piece.size), piece);
  convert_all<long double, Quad>(*from.layout, first, piece);
  copy(piece.part(from.skipped - first), to);
}

// The first bytes of an element lie in its place as they came, until the last arrive.
void unpack_converting(const Buffer& from, const Buffer& to) {
  Staging staging;
  const Count first = element_start(*to.layout, to.skipped);
  const Buffer piece = Buffer::of(staging.data(), to.skipped + from.size - first);
  copy_bits(stretch_of(to, first, to.skipped - first), piece);
  copy(from, piece.part(to.skipped - first));
  convert_all<Quad, long double>(*to.layout, first,
                                 piece.part(0, element_start(*to.layout, first + piece.size) - first));
  copy_bits(piece, stretch_of(to, first, piece.size));
}

}  // namespace

void make_long_double_portable() {
  static_assert(sizeof(long double) == sizeof(Quad));
  is_portable = true;
  using enum TypeId;
  for (const TypeId id : {mpi_long_double, mpi_c_long_double_complex, mpi_cxx_long_double_complex, mpi_long_double_int})
    predefined_type(id).convert_in_streams();
}

bool is_long_double_portable() { return is_portable; }

int long_double_dialect() { return is_portable ? 0 : LDBL_MANT_DIG; }

void copy_converting(const Buffer& from, const Buffer& to) {
  constexpr Count kStep = sizeof(Staging) - 2 * kWidestElement;
  for (Count done = 0, size = std::min(from.size, to.size); done < size; done += kStep) {
    const Count length = std::min(kStep, size - done);
    (to.is_plain() ? pack_converting : unpack_converting)(from.part(done, length), to.part(done, length));
  }
}

}  // namespace tutti::datatype
