#include "datatype/builtin.hpp"

#include <algorithm>
#include <bit>

#include "base/immortal.hpp"
#include "datatype/structure.hpp"

namespace tutti::datatype {
namespace {

using enum Format;
using enum TypeId;

constexpr std::size_t kTypes = static_cast<std::size_t>(TypeId::end);
constexpr Format kCharFormat = std::is_signed_v<char> ? signed_integer : unsigned_integer;

// Filled at compile time; only the Fortran rows can change.
class Table {
 public:
  constexpr Table() {
    add_c_types();
    add_sized_types();
    add_fortran_types({});
  }

  constexpr Builtin& operator[](TypeId id) { return rows_[static_cast<std::size_t>(id)]; }

  constexpr void add_fortran_types(const FortranSizes& sizes) {
    add(mpi_character, "MPI_CHARACTER", kCharFormat, 1);
    add(mpi_logical, "MPI_LOGICAL", logical, sizes.logical, 4);
    add(mpi_integer, "MPI_INTEGER", signed_integer, sizes.integer, 4);
    add(mpi_real, "MPI_REAL", real, sizes.real, 4);
    add(mpi_double_precision, "MPI_DOUBLE_PRECISION", real, sizes.double_precision, 8);
    add_complex(mpi_complex, "MPI_COMPLEX", mpi_real);
    add_complex(mpi_double_complex, "MPI_DOUBLE_COMPLEX", mpi_double_precision);
    add_pair(mpi_2real, "MPI_2REAL", mpi_real, mpi_real);
    add_pair(mpi_2double_precision, "MPI_2DOUBLE_PRECISION", mpi_double_precision, mpi_double_precision);
    add_pair(mpi_2integer, "MPI_2INTEGER", mpi_integer, mpi_integer);
  }

 private:
  constexpr void add(TypeId id, std::string_view name, Format format, int size, int external_size = 0) {
    (*this)[id] = {name, format, size, external_size > 0 ? external_size : size};
  }
  constexpr void add_complex(TypeId id, std::string_view name, TypeId part) {
    const Builtin& half = (*this)[part];
    (*this)[id] = {name, half.format, 2 * half.size, 2 * half.external_size, true};
  }
  constexpr void add_pair(TypeId id, std::string_view name, TypeId value, TypeId index) {
    const Builtin& first = (*this)[value];
    const Builtin& second = (*this)[index];
    (*this)[id] = {name,  pair, first.size + second.size, first.external_size + second.external_size, false,
                   value, index};
  }

  constexpr void add_c_types() {
    add(mpi_lb, "MPI_LB", none, 0);
    add(mpi_ub, "MPI_UB", none, 0);
    add(mpi_packed, "MPI_PACKED", none, 1);
    add(mpi_byte, "MPI_BYTE", byte, 1);
    add(mpi_aint, "MPI_AINT", signed_integer, sizeof(std::intptr_t), 8);
    add(mpi_count, "MPI_COUNT", signed_integer, 8);
    add(mpi_offset, "MPI_OFFSET", signed_integer, 8);
    add(mpi_char, "MPI_CHAR", kCharFormat, 1);
    add(mpi_wchar, "MPI_WCHAR", unsigned_integer, sizeof(wchar_t), 2);
    add(mpi_signed_char, "MPI_SIGNED_CHAR", signed_integer, 1);
    add(mpi_short, "MPI_SHORT", signed_integer, 2);
    add(mpi_int, "MPI_INT", signed_integer, 4);
    add(mpi_long, "MPI_LONG", signed_integer, sizeof(long), 4);
    add(mpi_long_long, "MPI_LONG_LONG_INT", signed_integer, 8);
    add(mpi_unsigned_char, "MPI_UNSIGNED_CHAR", unsigned_integer, 1);
    add(mpi_unsigned_short, "MPI_UNSIGNED_SHORT", unsigned_integer, 2);
    add(mpi_unsigned, "MPI_UNSIGNED", unsigned_integer, 4);
    add(mpi_unsigned_long, "MPI_UNSIGNED_LONG", unsigned_integer, sizeof(long), 4);
    add(mpi_unsigned_long_long, "MPI_UNSIGNED_LONG_LONG", unsigned_integer, 8);
    add(mpi_c_bool, "MPI_C_BOOL", boolean, 1);
    add(mpi_cxx_bool, "MPI_CXX_BOOL", boolean, 1);
    add(mpi_float, "MPI_FLOAT", real, 4);
    add(mpi_double, "MPI_DOUBLE", real, 8);
    add(mpi_long_double, "MPI_LONG_DOUBLE", long_double, sizeof(long double), 16);
    add(mpix_c_float16, "MPIX_C_FLOAT16", real, 2);
    add(mpix_bfloat16, "MPIX_BFLOAT16", bfloat, 2);
    add_complex(mpi_c_float_complex, "MPI_C_COMPLEX", mpi_float);
    add_complex(mpi_c_double_complex, "MPI_C_DOUBLE_COMPLEX", mpi_double);
    add_complex(mpi_c_long_double_complex, "MPI_C_LONG_DOUBLE_COMPLEX", mpi_long_double);
    add_complex(mpi_cxx_float_complex, "MPI_CXX_FLOAT_COMPLEX", mpi_float);
    add_complex(mpi_cxx_double_complex, "MPI_CXX_DOUBLE_COMPLEX", mpi_double);
    add_complex(mpi_cxx_long_double_complex, "MPI_CXX_LONG_DOUBLE_COMPLEX", mpi_long_double);
    add_pair(mpi_short_int, "MPI_SHORT_INT", mpi_short, mpi_int);
    add_pair(mpi_2int, "MPI_2INT", mpi_int, mpi_int);
    add_pair(mpi_long_int, "MPI_LONG_INT", mpi_long, mpi_int);
    add_pair(mpi_float_int, "MPI_FLOAT_INT", mpi_float, mpi_int);
    add_pair(mpi_double_int, "MPI_DOUBLE_INT", mpi_double, mpi_int);
    add_pair(mpi_long_double_int, "MPI_LONG_DOUBLE_INT", mpi_long_double, mpi_int);
  }

  constexpr void add_sized_types() {
    add(mpi_int8_t, "MPI_INT8_T", signed_integer, 1);
    add(mpi_int16_t, "MPI_INT16_T", signed_integer, 2);
    add(mpi_int32_t, "MPI_INT32_T", signed_integer, 4);
    add(mpi_int64_t, "MPI_INT64_T", signed_integer, 8);
    add(mpi_uint8_t, "MPI_UINT8_T", unsigned_integer, 1);
    add(mpi_uint16_t, "MPI_UINT16_T", unsigned_integer, 2);
    add(mpi_uint32_t, "MPI_UINT32_T", unsigned_integer, 4);
    add(mpi_uint64_t, "MPI_UINT64_T", unsigned_integer, 8);
    add(mpi_logical1, "MPI_LOGICAL1", logical, 1);
    add(mpi_logical2, "MPI_LOGICAL2", logical, 2);
    add(mpi_logical4, "MPI_LOGICAL4", logical, 4);
    add(mpi_logical8, "MPI_LOGICAL8", logical, 8);
    add(mpi_logical16, "MPI_LOGICAL16", logical, 16);
    add(mpi_integer1, "MPI_INTEGER1", signed_integer, 1);
    add(mpi_integer2, "MPI_INTEGER2", signed_integer, 2);
    add(mpi_integer4, "MPI_INTEGER4", signed_integer, 4);
    add(mpi_integer8, "MPI_INTEGER8", signed_integer, 8);
    add(mpi_integer16, "MPI_INTEGER16", signed_integer, 16);
    add(mpi_real2, "MPI_REAL2", real, 2);
    add(mpi_real4, "MPI_REAL4", real, 4);
    add(mpi_real8, "MPI_REAL8", real, 8);
    add(mpi_real16, "MPI_REAL16", real, 16);
    add_complex(mpi_complex4, "MPI_COMPLEX4", mpi_real2);
    add_complex(mpi_complex8, "MPI_COMPLEX8", mpi_real4);
    add_complex(mpi_complex16, "MPI_COMPLEX16", mpi_real8);
    add_complex(mpi_complex32, "MPI_COMPLEX32", mpi_real16);
  }

  std::array<Builtin, kTypes> rows_{};
};

constinit Table table;
constinit std::array<LogicalValues, 5> logicals;

template <std::size_t... kPlaces>
std::array<Immortal<Datatype>, kTypes - 1> make_types(std::index_sequence<kPlaces...>) {
  return {Immortal<Datatype>{TypeId{kPlaces + 1}}...};
}
[[gnu::init_priority(101)]] std::array<Immortal<Datatype>, kTypes - 1> types =
    make_types(std::make_index_sequence<kTypes - 1>{});

Count index_offset(const Builtin& row) { return round_up(table[row.value].size, table[row.index].alignment()); }

std::shared_ptr<const Structure> compile_pair(const Builtin& row) {
  using Kind = Argument::Kind;
  return compile({Combiner::structure,
                  {{Kind::count, {2}}, {Kind::count, {1, 1}}, {Kind::address, {0, index_offset(row)}}},
                  {&predefined_type(row.value), &predefined_type(row.index)}});
}

using PairStructures = std::array<std::shared_ptr<const Structure>, kTypes>;

PairStructures compile_pairs() {
  PairStructures structures;
  for (HandleIndex index = 1; index < kTypes; ++index) {
    if (table[TypeId{index}].format == pair) structures[index] = compile_pair(table[TypeId{index}]);
  }
  return structures;
}

// Made on first use, so that loading the library allocates nothing.
PairStructures& pair_structures() {
  static Immortal<PairStructures> structures{compile_pairs()};
  return *structures;
}

}  // namespace

int Builtin::alignment() const {
  if (format == pair) return std::max(table[value].alignment(), table[index].alignment());
  if (format == long_double) return alignof(long double);
  return std::max(1, is_complex ? size / 2 : size);
}

const Builtin& builtin(TypeId id) { return table[id]; }

Datatype* find_pair(const Datatype& value, const Datatype& index) {
  for (Immortal<Datatype>& type : types) {
    const Builtin& row = table[type->id()];
    if (row.value == value.id() && row.index == index.id()) return &*type;
  }
  return nullptr;
}

void set_fortran_sizes(const FortranSizes& sizes) {
  table.add_fortran_types(sizes);
  for (Immortal<Datatype>& type : types) type->load_builtin();
  for (const TypeId id : {mpi_2real, mpi_2double_precision, mpi_2integer}) {
    pair_structures()[static_cast<std::size_t>(id)] = compile_pair(table[id]);
  }
}

LogicalValues& logical_values(int size) { return logicals.at(std::countr_zero(static_cast<unsigned>(size))); }

const Structure* structure_of(const Datatype& type) {
  if (type.structure()) return type.structure().get();
  return table[type.id()].format == pair ? pair_structures()[type.index()].get() : nullptr;
}

Shape shape_of(const Datatype& type) {
  if (const Structure* structure = structure_of(type)) return structure->shape;
  if (type.id() == mpi_lb) return {.markers = {.low = 0}};
  if (type.id() == mpi_ub) return {.markers = {.high = 0}};
  const Limits bytes{0, type.size()};
  return {.piece = {0, type.size()}, .data = bytes, .padded = bytes, .alignment = table[type.id()].alignment()};
}

}  // namespace tutti::datatype

void tutti::Datatype::load_builtin() {
  const datatype::Builtin& row = datatype::builtin(id());
  size_ = row.size;
  const bool is_pair = row.format == datatype::Format::pair;
  true_extent_ = is_pair ? datatype::index_offset(row) + datatype::builtin(row.index).size : size_;
  extent_ = is_pair ? round_up(true_extent_, row.alignment()) : size_;
  one_run_ = true_extent_ == size_;
  dense_ = extent_ == size_;
  if (is_converted_) convert_in_streams();
}
