#include "transport/dialect.hpp"

#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"
#include "datatype/long_double.hpp"
#include "transport/frame.hpp"

namespace tutti::transport {
namespace {

constexpr char kOwnOrder = std::endian::native == std::endian::little ? 'l' : 'b';

std::string_view order_name(char order) { return order == 'l' ? "little-endian" : "big-endian"; }

}  // namespace

std::string with_dialect(std::string_view address) {
  return fmt::format("{}{}/{}/{}", kOwnOrder, kWireVersion, datatype::long_double_dialect(), address);
}

std::string_view without_dialect(std::string_view address, std::string_view its_host, std::string_view own_host) {
  const std::size_t slash = address.find('/');
  const bool has_order = address.starts_with('l') || address.starts_with('b');
  const auto version = has_order && slash != address.npos ? parse_integer(address.substr(1, slash - 1)) : std::nullopt;
  if (!version) fail(ErrorClass::other, "The address from {} is not one of Tutti's.", its_host);
  if (address[0] != kOwnOrder) {
    fail(ErrorClass::other, "{} is {} and {} is {}. Run the job on hosts of one byte order.", its_host,
         order_name(address[0]), own_host, order_name(kOwnOrder));
  }
  if (*version != kWireVersion) {
    fail(ErrorClass::other, "{} speaks wire version {} and {} speaks version {}. Install the same Tutti on both.",
         its_host, *version, own_host, kWireVersion);
  }
  address.remove_prefix(slash + 1);
  if (parse_integer(address.substr(0, address.find('/'))) != datatype::long_double_dialect()) {
    fail(
        ErrorClass::other,
        "The processes on {} and {} send long double in different formats. Set TUTTI_PORTABLE_LONG_DOUBLE=on for both.",
        its_host, own_host);
  }
  return address.substr(address.find('/') + 1);
}

}  // namespace tutti::transport
