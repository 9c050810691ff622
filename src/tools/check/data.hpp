#pragma once

#include <string>
#include <tuple>

#include "datatype/buffer.hpp"

namespace tutti::tools::check {

// A buffer as the program gave it.
struct Data {
  // False for arguments that the call will refuse, or that do not apply at this rank.
  bool is_valid() const { return type && type->is_committed() && count >= 0; }
  Buffer buffer() const { return Buffer::of_program(base, count, *type); }

  const void* base = nullptr;
  Count count = 0;
  const Datatype* type = nullptr;
};

// The sequence of basic types in some data.
struct TypeSignature {
  enum class Nature : std::uint8_t { unknown, typed, bytes, packed };
  enum class Fit { matches, only_as_bytes, differs };

  static TypeSignature of(const Data& data);
  // Of no more than the first `bytes`, which is all that a shorter message must match.
  static TypeSignature of_prefix(const Data& data, Count bytes);
  Fit fit(const TypeSignature& other) const;
  // Whether no count would make the two match.
  bool has_other_element(const TypeSignature& other) const {
    return nature == Nature::typed && other.nature == Nature::typed && element != 0 && other.element != 0 &&
           element != other.element;
  }

  Nature nature = Nature::unknown;
  Count bytes = 0;
  std::uint64_t hash = 0;
  HandleIndex element = 0;  // if it has only one basic type
  std::string text;         // such as "3 x MPI_INT"

  static auto fields(auto& self) { return std::tie(self.nature, self.bytes, self.hash, self.element, self.text); }
};

}  // namespace tutti::tools::check
