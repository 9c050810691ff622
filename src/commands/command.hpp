#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "os/files.hpp"

namespace tutti::commands {

inline constexpr int kUsageError = 2;

inline void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

// Runs a command's body on its name and arguments, and turns a failure into a message and a status.
inline int run(int argc, char** argv, const auto& body) {
  const std::string name{os::base_name(argv[0])};
  try {
    const int status = body(name, {argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) fail_with_errno("write the output");
    return status;
  } catch (const Error& error) {
    std::fprintf(stderr, "%s: %s\n", name.c_str(), error.detail.c_str());
    return error.kind == ErrorClass::arg ? kUsageError : 1;
  }
}

}  // namespace tutti::commands
