// From addresses of code to the user's words for them.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>

namespace tutti::os {

// A place in a program or library, which means the same in every process that can read the file.
struct CodePlace {
  std::string file;  // empty if unknown
  std::uint64_t offset = 0;
  bool is_in_script = false;  // then `offset` is a line, or 0 if `file` is a description

  friend auto operator<=>(const CodePlace&, const CodePlace&) = default;
  static auto fields(auto& self) { return std::tie(self.file, self.offset, self.is_in_script); }
};

// The call instruction that returns to this address.
CodePlace place_of_call(const void* return_address);

// What stands for a return address in interpreted code. It is the same for each call from that line.
const void* address_in_script(std::string file, int line);

// Either part is empty where the file does not say, or libdw is not installed.
struct SourceLine {
  std::string function;
  std::string line;  // such as "halo.c:88"
};
SourceLine look_up(const CodePlace& place);

// "halo.c:88" if the file has line numbers, and otherwise the like of "exchange (solver+0x11a9)".
std::string source_line(const CodePlace& place);
std::string source_line(const void* return_address);

}  // namespace tutti::os
