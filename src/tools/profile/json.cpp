#include "tools/profile/json.hpp"

#include <fmt/format.h>

#include <bit>

namespace tutti::tools {
namespace {

// Of the well-formed UTF-8 sequence of two or more bytes at the start; 0 if there is none.
std::size_t sequence_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(first));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = first & (0x7f >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const char32_t lowest = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  return code >= lowest && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

}  // namespace

std::string json_string(std::string_view text) {
  std::string json = "\"";
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text[0]);
    std::size_t length = 1;
    if (first < ' ' || std::string_view{"\"\\<>&"}.find(text[0]) != std::string_view::npos) {
      json += fmt::format("\\u{:04x}", first);
    } else if (first < 0x80 || (length = sequence_length(text)) != 0) {
      json += text.substr(0, length);
    } else {
      json += "\\ufffd";
      length = 1;
    }
    text.remove_prefix(length);
  }
  return json + "\"";
}

}  // namespace tutti::tools
