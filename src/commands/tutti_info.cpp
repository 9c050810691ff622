#include "base/settings.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "commands/command.hpp"
#include "commands/inspect.hpp"
#include "os/installation.hpp"

namespace tutti::commands {
namespace {

constexpr std::string_view kUsage =
    "Usage: tutti-info [OPTION | PROGRAM...]\n"
    "Prints Tutti's version and every setting, or what a program or library needs of an MPI library.\n\n"
    "  --version     print only the version\n"
    "  --prefix      print only where Tutti is installed\n"
    "  --markdown    print the manual's page of settings\n"
    "  -h, --help    print this text\n";

std::string wrapped(std::string_view text, std::string_view indent) {
  constexpr std::size_t kWidth = 100;
  std::string lines;
  std::string line;
  for (const std::string_view word : split(text, " ")) {
    if (!line.empty() && line.size() + word.size() >= kWidth) lines += std::exchange(line, {}) + '\n';
    line.append(line.empty() ? indent : " ").append(word);
  }
  return lines + line + '\n';
}

std::string describe_values(const Setting& row) {
  if (row.kind == Setting::Kind::flag) return "on, off";
  if (row.kind == Setting::Kind::text) return "text";
  return row.max >= INT32_MAX ? fmt::format("{} or more", row.min) : fmt::format("{} to {}", row.min, row.max);
}

void print_markdown() {
  print(
      "# Settings\n\n"
      "Each setting is an environment variable, which `mpiexec` passes to every rank. None is needed to run a job.\n"
      "Numbers take the suffixes K, M and G, for powers of 1024. `tutti-info` prints the values in force, and a\n"
      "misspelt name gets a suggestion.\n\n"
      "This page is the output of `tutti-info --markdown`; the rows are in `src/base/settings_table.cpp`.\n\n"
      "| Setting | Values | Default | Meaning |\n|---|---|---|---|\n");
  for (const Setting& row : all_settings()) {
    const std::string preset = row.preset.empty() ? "none" : fmt::format("`{}`", row.preset);
    print(fmt::format("| `{}` | {} | {} | {} |\n", row.name, describe_values(row), preset, row.help));
  }
}

// False if something in the environment is wrong.
bool print_settings() {
  print(
      fmt::format("Tutti {}: MPI 5.0 and OpenSHMEM 1.6, in {}\nGPU buffers: CUDA and HIP, with the driver that the "
                  "program loads\n\n",
                  kVersion, os::installation_prefix()));
  std::vector<std::string> complaints = unknown_settings();
  for (const Setting& row : all_settings()) {
    const std::string note = row.text() == row.preset ? "" : fmt::format("  (default: {})", row.preset);
    print(fmt::format("{}={}{}\n{}", row.name, row.text(), note, wrapped(row.help, "    ")));
    try {
      if (row.kind == Setting::Kind::flag) row.flag();
      if (row.kind == Setting::Kind::number) row.number();
    } catch (const Error& error) {
      complaints.push_back(error.detail);
    }
  }
  std::fflush(stdout);
  for (const std::string& complaint : complaints) std::fprintf(stderr, "tutti-info: %s\n", complaint.c_str());
  return complaints.empty();
}

bool obey(const std::string& argument) {
  if (!argument.starts_with('-')) return inspect_program(argument);
  if (argument == "--version") {
    print(fmt::format("Tutti {}\n", kVersion));
  } else if (argument == "--prefix") {
    print(os::installation_prefix() + '\n');
  } else if (argument == "--markdown") {
    print_markdown();
  } else if (argument == "--help" || argument == "-h") {
    print(kUsage);
  } else {
    fail(ErrorClass::arg, "There is no option {}. tutti-info --help lists them.", argument);
  }
  return true;
}

int tutti_info(std::string_view /*name*/, const std::vector<std::string>& arguments) {
  bool fine = !arguments.empty() || print_settings();
  for (const std::string& argument : arguments) fine = obey(argument) && fine;
  return fine ? 0 : 1;
}

}  // namespace
}  // namespace tutti::commands

int main(int argc, char** argv) { return tutti::commands::run(argc, argv, tutti::commands::tutti_info); }
