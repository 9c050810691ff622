#include "datatype/external32.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "datatype/builtin.hpp"
#include "datatype/long_double.hpp"
#include "datatype/numbers.hpp"
#include "datatype/signature.hpp"
#include "datatype/structure.hpp"

namespace tutti::datatype {
namespace {

static_assert(std::endian::native == std::endian::little, "external32 is written here for little-endian hosts");

// One number in host byte order, of up to 16 bytes.
using Word = __uint128_t;

Word read_word(const std::byte* from, int size) {
  Word word = 0;
  std::memcpy(&word, from, size);
  return word;
}

template <class T>
Word to_word(T value) {
  Word word = 0;
  store(&word, value);
  return word;
}

Word extend(Word word, int size, Format format) {
  const int spare = 8 * (static_cast<int>(sizeof word) - size);
  if (format != Format::signed_integer) return word << spare >> spare;
  return static_cast<Word>(static_cast<__int128_t>(word << spare) >> spare);
}

// How one side holds a number.
struct Encoding {
  Format format;
  int size;
  LogicalValues logicals;
};

Quad read_real(Word word, const Encoding& from) {
  if (from.format == Format::long_double) return load<long double>(&word);
  if (from.size == sizeof(float)) return load<float>(&word);
  return from.size == sizeof(double) ? load<double>(&word) : load<Quad>(&word);
}

Word write_real(Quad value, const Encoding& to) {
  if (to.format == Format::long_double) return to_word(static_cast<long double>(value));
  if (to.size == sizeof(float)) return to_word(static_cast<float>(value));
  return to.size == sizeof(double) ? to_word(static_cast<double>(value)) : to_word(value);
}

Word convert(Word word, const Encoding& from, const Encoding& to, const Builtin& type) {
  if (type.format == Format::logical || type.format == Format::boolean) {
    const bool holds = word != read_word(from.logicals.no.data(), from.size);
    return read_word((holds ? to.logicals.yes : to.logicals.no).data(), to.size);
  }
  if (!type.is_integer()) return write_real(read_real(word, from), to);
  const Word value = extend(word, from.size, type.format);
  if (extend(value, to.size, type.format) != value) {
    fail(ErrorClass::conversion, "A value of {} does not fit its {} bytes in external32. Use a wider datatype.",
         type.name, to.size);
  }
  return value;
}

template <std::size_t kSize>
void reverse_each(const std::byte* from, std::byte* to, Count count) {
  for (Count i = 0; i < count; ++i, from += kSize, to += kSize) {
    std::uint64_t word = 0;
    std::memcpy(&word, from, kSize);
    word = __builtin_bswap64(word) >> (64 - 8 * kSize);
    std::memcpy(to, &word, kSize);
  }
}

enum class Towards { to_external, to_native };

void convert_numbers(Towards direction, const Builtin& type, const std::byte* from, std::byte* to, Count elements) {
  const int parts = type.is_complex ? 2 : 1;
  const Count count = elements * parts;
  Encoding source{type.format, type.size / parts};
  Encoding target{type.format == Format::long_double ? Format::real : type.format, type.external_size / parts};
  if (is_long_double_portable()) source.format = target.format;
  const bool is_truth = type.format == Format::logical || type.format == Format::boolean;
  const bool same_bits = !is_truth && source.format == target.format && source.size == target.size;
  if (same_bits && source.size == 1) return reverse_each<1>(from, to, count);
  if (same_bits && source.size == 2) return reverse_each<2>(from, to, count);
  if (same_bits && source.size == 4) return reverse_each<4>(from, to, count);
  if (same_bits && source.size == 8) return reverse_each<8>(from, to, count);

  if (type.format == Format::logical) source.logicals = logical_values(type.size);
  if (direction == Towards::to_native) std::swap(source, target);
  for (Count i = 0; i < count; ++i, from += source.size, to += target.size) {
    std::array<std::byte, sizeof(Word)> bytes{};
    std::copy_n(from, source.size, bytes.begin());
    if (direction == Towards::to_native) std::reverse(bytes.begin(), bytes.begin() + source.size);
    store(bytes.data(), convert(load<Word>(bytes.data()), source, target, type));
    if (direction == Towards::to_external) std::reverse(bytes.begin(), bytes.begin() + target.size);
    std::copy_n(bytes.begin(), target.size, to);
  }
}

// Gives `convert_piece` the stream's offset, and room for the native bytes of whole elements from there.
template <class ConvertPiece>
void for_each_piece(const Datatype& type, Count offset, Count bytes, const ConvertPiece& convert_piece) {
  std::array<std::byte, 16384> staging;
  for (const Count end = offset + bytes; offset < end;) {
    const Count stop = end - offset <= std::ssize(staging)
                           ? end
                           : longest_prefix(type, &Tally::bytes, offset + std::ssize(staging)).bytes;
    convert_piece(offset, MutableBytes{staging.data(), static_cast<std::size_t>(stop - offset)});
    offset = stop;
  }
}

}  // namespace

Count external_size(const Datatype& type, Count bytes) {
  return longest_prefix(type, &Tally::bytes, bytes).external_bytes;
}

void pack_external(const Buffer& from, const Datatype& type, Count offset, Count bytes, std::byte* to) {
  for_each_piece(type, offset, bytes, [&](Count start, MutableBytes piece) {
    copy(from.part(start), Buffer::of(piece));
    const std::byte* native = piece.data();
    for_each_element(type, start, std::ssize(piece), [&](TypeId id, Count count) {
      convert_numbers(Towards::to_external, builtin(id), native, to, count);
      native += count * builtin(id).size;
      to += count * builtin(id).external_size;
    });
  });
}

void unpack_external(const std::byte* from, const Buffer& to, const Datatype& type, Count offset, Count bytes) {
  for_each_piece(type, offset, bytes, [&](Count start, MutableBytes piece) {
    std::byte* native = piece.data();
    for_each_element(type, start, std::ssize(piece), [&](TypeId id, Count count) {
      convert_numbers(Towards::to_native, builtin(id), from, native, count);
      native += count * builtin(id).size;
      from += count * builtin(id).external_size;
    });
    copy(Buffer::of(piece), to.part(start));
  });
}

}  // namespace tutti::datatype
