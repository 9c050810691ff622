#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/cpus.hpp"

namespace tutti::os {

// NAME=VALUE entries, each name once.
class Environment {
 public:
  static Environment inherited();

  std::optional<std::string_view> get(std::string_view name) const;
  void set(std::string_view name, std::string_view value);
  void set_all(const std::vector<std::string>& entries);
  void unset(std::string_view name);
  void unset_prefix(std::string_view prefix);
  // Puts `item` first in a list separated by colons.
  void prepend(std::string_view name, std::string_view item);

  const std::vector<std::string>& entries() const { return entries_; }

 private:
  std::vector<std::string> entries_;
};

// This process's variable; empty if it is not set.
std::string_view variable(const char* name);
std::string host_name();

// A number from /proc/PROCESS/stat, by its place in proc(5), from 4 up. 0 if it cannot be read.
std::int64_t stat_field(std::string_view process, std::size_t place);

// The executable file that a shell would run for `command`.
std::optional<std::string> find_executable(std::string_view command, std::string_view search_path,
                                           std::string_view directory = {});

struct ProcessSetup {
  std::string executable;
  std::vector<std::string> arguments;
  Environment environment;
  std::string directory;                   // empty: ours
  std::array<int, 3> streams{0, 1, 2};     // its standard input, output and error
  std::vector<int> inherited_descriptors;  // stay open under their numbers
  std::optional<pid_t> group;              // 0 starts a new process group
  int signal_on_our_death = 0;             // sent when the calling thread ends
  CpuList cpus;                            // empty: ours
  std::optional<rlimit> open_files;
  // Its input is our terminal, which it gives up as its controlling one, and so may read from any process group.
  bool leaves_terminal = false;
};

// Returns once the program runs. Fails with the reason if it cannot.
pid_t start_process(const ProcessSetup& setup);

// Searches PATH like a shell. Returns only if it fails, with the reason in errno.
void replace_process(const std::string& command, const std::vector<std::string>& arguments,
                     const Environment& environment);

}  // namespace tutti::os
