#include "tools/check/data.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "datatype/builtin.hpp"
#include "datatype/signature.hpp"

namespace tutti::tools::check {

TypeSignature TypeSignature::of(const Data& data) { return of_prefix(data, INT64_MAX); }

TypeSignature TypeSignature::of_prefix(const Data& data, Count bytes) {
  if (!data.is_valid()) return {};
  const Datatype& type = *data.type;
  const auto consists_of = [&](TypeId id) { return type.element() == &predefined_type(id); };
  bytes = std::min(bytes, data.count * type.size());
  return {consists_of(TypeId::mpi_packed) ? Nature::packed
          : consists_of(TypeId::mpi_byte) ? Nature::bytes
                                          : Nature::typed,
          bytes, signature_hash(type, bytes),
          type.element() && bytes > 0 && datatype::builtin(type.element()->id()).value == TypeId{}
              ? type.element()->index()
              : 0,
          fmt::format("{} x {}", data.count, printable(type.describe()))};
}

TypeSignature::Fit TypeSignature::fit(const TypeSignature& other) const {
  const auto either_is = [&](Nature wanted) { return nature == wanted || other.nature == wanted; };
  if (either_is(Nature::unknown)) return Fit::matches;
  if (bytes != other.bytes) return Fit::differs;
  if (hash == other.hash || either_is(Nature::packed)) return Fit::matches;
  return either_is(Nature::bytes) ? Fit::only_as_bytes : Fit::differs;
}

}  // namespace tutti::tools::check
