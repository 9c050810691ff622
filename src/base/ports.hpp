#pragma once

#include <string_view>

namespace tutti {

inline constexpr int kLastPort = 65535;

struct PortRange {
  int first = 0;  // zero leaves the choice to the kernel
  int last = 0;
};

// Reads a value of TUTTI_PORTS.
PortRange parse_ports(std::string_view text);

}  // namespace tutti
