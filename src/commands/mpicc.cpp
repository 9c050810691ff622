// The compiler wrappers. The name that this program is called by chooses the language.
#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "commands/build_flags.hpp"
#include "commands/command.hpp"
#include "os/process.hpp"

namespace tutti::commands {
namespace {

struct Language {
  const char* name;
  const char* setting;
  std::array<const char*, 2> peer_variables;
  std::string_view compiler_option;  // MPICH's
};

Language language_of(std::string_view command) {
  if (command.starts_with("mpif")) return {"Fortran", "TUTTI_FC", {"OMPI_FC", "MPICH_FC"}, "-fc="};
  if (command.find("cxx") != std::string_view::npos || command.find("++") != std::string_view::npos) {
    return {"C++", "TUTTI_CXX", {"OMPI_CXX", "MPICH_CXX"}, "-cxx="};
  }
  return {"C", "TUTTI_CC", {"OMPI_CC", "MPICH_CC"}, "-cc="};
}

// What follows `start` in the last such word.
std::optional<std::string> take_option(Words& arguments, std::string_view start) {
  std::optional<std::string> value;
  std::erase_if(arguments, [&](const std::string& word) {
    if (word.starts_with(start)) value = word.substr(start.size());
    return word.starts_with(start);
  });
  return value;
}

Words choose_compiler(const Language& language, Words& arguments) {
  std::string compiler = setting(language.setting).text();
  for (const char* name : language.peer_variables) {
    if (os::variable(language.setting).empty() && !trim(os::variable(name)).empty()) compiler = os::variable(name);
  }
  compiler = take_option(arguments, language.compiler_option).value_or(compiler);
  const auto words = split(compiler, kBlanks);
  if (words.empty()) fail(ErrorClass::arg, "{} needs a compiler's name.", language.compiler_option);
  return {words.begin(), words.end()};
}

bool has_any(const Words& arguments, std::initializer_list<std::string_view> options) {
  return std::find_first_of(arguments.begin(), arguments.end(), options.begin(), options.end()) != arguments.end();
}

// Quotes as in -I"/a b", which is the only form that both a shell and CMake's FindMPI read.
std::string quoted(const std::string& word) {
  if (shell_quote(word) == word || word.find_first_of("\"$`\\!") != std::string::npos) return shell_quote(word);
  const std::size_t start = word.starts_with("-I") || word.starts_with("-L") ? 2 : 0;
  return word.substr(0, start) + '"' + word.substr(start) + '"';
}

int show(const Words& words) {
  std::string line;
  for (const std::string& word : words) line.append(line.empty() ? "" : " ").append(quoted(word));
  print(line + "\n");
  return 0;
}

// Takes out the first of Open MPI's or MPICH's questions, and returns it without dashes in front.
std::string take_question(Words& arguments) {
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (!word->starts_with('-')) continue;
    std::string name = word->substr(word->starts_with("--") ? 2 : 1);
    std::replace(name.begin(), name.end(), '_', '-');
    if (name == "show" || name.starts_with("showme") || name == "compile-info" || name == "link-info" ||
        name == "show-compile-info" || name == "show-link-info") {
      arguments.erase(word);
      return name;
    }
  }
  return "";
}

// As after `export OMPI_CC=$CC` with CC=mpicc. Running it would never end.
bool is_this_wrapper(const std::string& command) {
  const auto executable = os::find_executable(command, os::variable("PATH"));
  return executable && os::real_path(*executable) == os::real_path("/proc/self/exe");
}

int wrap_compiler(std::string_view name, Words arguments) {
  const Language language = language_of(name);
  const Words compiler = choose_compiler(language, arguments);
  BuildFlags flags{take_option(arguments, "--abi=").value_or(setting("TUTTI_ABI").text())};
  if (name.starts_with("osh")) flags.add_shmem();
  if (name.starts_with("mpif")) {
    if (take_option(arguments, "--make-modules")) flags.make_modules(compiler, arguments);
    flags.add_modules_of(compiler.front());
    if (has_any(compiler + arguments, {"-fno-underscoring", "-fsecond-underscore", "-ff2c"})) flags.add_spellings();
  }
  const std::string question = take_question(arguments);

  // With no file to work on, as in `mpicc -v`, libraries would make the compiler try to link.
  const bool has_input = std::any_of(arguments.begin(), arguments.end(),
                                     [](const std::string& word) { return word == "-" || !word.starts_with('-'); });
  const bool links = !has_any(arguments, {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"}) &&
                     (has_input || !question.empty()) && question != "compile-info";
  Words command = compiler + flags.compile() + (links ? flags.before_objects() + arguments + flags.link() : arguments);

  if (question == "showme:compile" || question == "show-compile-info") return show(flags.compile());
  if (question == "showme:link" || question == "show-link-info") return show(flags.link());
  if (question == "showme:command") return show(compiler);
  if (question == "showme:incdirs") return show(flags.include_folders());
  if (question == "showme:libdirs") return show(flags.library_folders());
  if (question == "showme:libs") return show(flags.libraries());
  if (question == "showme:version") return show({"Tutti", kVersion, language.name});
  if (question.starts_with("showme:")) {
    fail(ErrorClass::arg, "--showme: takes compile, link, command, incdirs, libdirs, libs or version.");
  }
  if (!question.empty()) return show(command);

  if (is_this_wrapper(compiler.front())) {
    fail(ErrorClass::arg, "The compiler {} is this wrapper itself. Name a real compiler in {}.", compiler.front(),
         language.setting);
  }
  if (links) flags.warn_of_other_abis(arguments);
  os::replace_process(command.front(), command, os::Environment::inherited());
  fail_with_errno(fmt::format("run the compiler {}, which {} chooses", compiler.front(), language.setting));
}

}  // namespace
}  // namespace tutti::commands

int main(int argc, char** argv) { return tutti::commands::run(argc, argv, tutti::commands::wrap_compiler); }
