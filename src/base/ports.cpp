#include "base/ports.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace tutti {

PortRange parse_ports(std::string_view text) {
  if (trim(text).empty()) return {};
  const std::size_t dash = text.find_first_of("-:");
  const auto first = parse_integer(text.substr(0, dash));
  const auto last = dash == text.npos ? first : parse_integer(text.substr(dash + 1));
  if (!first || !last || *first < 1 || *last < *first || *last > kLastPort) {
    fail(ErrorClass::arg, "TUTTI_PORTS is '{}'. Give a range of ports from 1 to {}, such as 50000-50099.", text,
         kLastPort);
  }
  return {static_cast<int>(*first), static_cast<int>(*last)};
}

}  // namespace tutti
