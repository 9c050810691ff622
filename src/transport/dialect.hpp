#pragma once

#include <string>
#include <string_view>

namespace tutti::transport {

// Puts this build's wire version, byte order and format of long double in front of an address.
std::string with_dialect(std::string_view address);

// Takes them off again. Fails, naming both hosts, if they are not ours.
std::string_view without_dialect(std::string_view address, std::string_view its_host, std::string_view own_host);

}  // namespace tutti::transport
