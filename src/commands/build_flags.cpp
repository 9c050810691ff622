#include "commands/build_flags.hpp"

#include <glob.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/report.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "launcher/daemon/sonames.hpp"
#include "os/elf.hpp"
#include "os/files.hpp"
#include "os/installation.hpp"
#include "os/process.hpp"

namespace tutti::commands {
namespace {

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

Words each_after(const std::string& option, Words words) {
  for (std::string& word : words) word.insert(0, option);
  return words;
}

Words system_library_folders() {
  glob_t found{};
  glob("{/usr/local/lib,/usr/lib/*-linux-gnu,/usr/lib64,/usr/lib}", GLOB_BRACE, nullptr, &found);
  Words folders(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return folders;
}

// As --abi= spells it; empty if the file needs no MPI.
std::string abi_of(const std::string& library) {
  for (const std::string& needed : os::read_linkage(library).value_or(os::Linkage{}).needed) {
    for (const launcher::Soname& soname : launcher::kSonames) {
      if (soname.name == needed)
        return soname.abi == "MPICH" ? "mpich" : soname.abi == "Open MPI" ? "openmpi" : "standard";
    }
  }
  return "";
}

}  // namespace

BuildFlags::BuildFlags(const std::string& abi) : prefix_{os::installation_prefix()}, abi_{lower_case(trim(abi))} {
  if (abi_ == "standard") {
    include_folders_ = {prefix_ + "/include"};
    run_folders_ = library_folders_ = {prefix_ + "/lib"};
    libraries_ = {"mpi_abi"};
  } else if (abi_ == "mpich" || abi_ == "openmpi") {
    include_folders_ = {prefix_ + "/include/tutti/" + abi_, prefix_ + "/include"};
    library_folders_ = {names_folder(), prefix_ + "/lib/tutti"};
    run_folders_ = {prefix_ + "/lib/tutti"};
    libraries_ = {"mpi"};
  } else {
    fail(ErrorClass::arg, "--abi= and TUTTI_ABI take standard, mpich or openmpi, not '{}'.", printable(abi));
  }
}

void BuildFlags::add_shmem() {
  if (abi_ == "mpich") fail(ErrorClass::arg, "MPICH's ABI has no OpenSHMEM. Pass --abi=standard or --abi=openmpi.");
  libraries_ = Words{abi_ == "standard" ? "oshmem" : ":liboshmem.so.40"} + libraries_;
}

void BuildFlags::add_spellings() {
  libraries_ = Words{"tutti_spellings"} + libraries_;
  if (abi_ == "standard") return;
  library_folders_.push_back(prefix_ + "/lib");
  run_folders_.push_back(prefix_ + "/lib");
}

Words BuildFlags::module_folders(const std::string& compiler) const {
  const std::string own_part = fmt::format("{}/{}", abi_, os::base_name(compiler));
  return {fmt::format("{}/lib/tutti/modules/{}", prefix_, own_part),
          fmt::format("{}/.local/lib/tutti/{}/{}", os::variable("HOME"), kVersion, own_part)};
}

void BuildFlags::add_modules_of(const std::string& compiler) {
  for (const std::string& folder : module_folders(compiler)) {
    if (!exists(folder + "/libtutti_modules.a")) continue;
    include_folders_ = Words{folder} + include_folders_;
    library_folders_.push_back(folder);
    libraries_ = Words{"tutti_modules"} + libraries_;
    return;
  }
}

void BuildFlags::make_modules(const Words& compiler, const Words& options) const {
  const bool is_ours = access((prefix_ + "/lib/tutti").c_str(), W_OK) == 0;
  Words command{prefix_ + "/lib/tutti/make-modules", prefix_ + "/share/tutti/fortran/" + abi_,
                module_folders(compiler.front())[is_ours ? 0 : 1]};
  const auto executable = os::find_executable(compiler.front(), os::variable("PATH"));
  if (!executable) fail(ErrorClass::arg, "Cannot find the compiler {}. Name one in TUTTI_FC.", compiler.front());
  command.push_back(os::join_path(os::current_directory(), *executable));
  os::replace_process(command.front(), command + Words{compiler.begin() + 1, compiler.end()} + options,
                      os::Environment::inherited());
  fail_with_errno("run " + command.front());
}

Words BuildFlags::compile() const { return each_after("-I", include_folders_); }

// This folder has only MPI's names, so coming first it takes the user's -lmpi and hides nothing else.
Words BuildFlags::before_objects() const { return {"-L" + names_folder()}; }

Words BuildFlags::link() const {
  Words words = each_after("-L", library_folders_);
  for (const std::string& folder : run_folders_) {
    // The short form is what build systems know best, but it is cut at commas.
    const bool is_plain = folder.find_first_of(", ") == std::string::npos;
    words = words + (is_plain ? Words{"-Wl,-rpath," + folder} : Words{"-Xlinker", "-rpath", "-Xlinker", folder});
  }
  // Unlike DT_RUNPATH, DT_RPATH also serves the program's libraries, which would find the real Open MPI or MPICH.
  if (abi_ != "standard") words.emplace_back("-Wl,--disable-new-dtags");
  // Only the spellings name the procedures, so the linker would see no need for the front.
  if (std::ranges::count(libraries_, "tutti_spellings")) words.emplace_back("-Wl,--no-as-needed");
  return words + each_after("-l", libraries_);
}

void BuildFlags::warn_of_other_abis(const Words& arguments) const {
  Words folders{names_folder()};
  for (const std::string& word : arguments) {
    if (word.starts_with("-L")) folders.push_back(word.substr(2));
  }
  folders = folders + system_library_folders();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    std::string file = arguments[i];
    if (file.starts_with("-l")) {
      const std::string name = "/lib" + file.substr(2) + ".so";
      const auto folder = std::ranges::find_if(folders, [&](const std::string& one) { return exists(one + name); });
      if (folder != folders.end()) file = *folder + name;
    }
    if (file.find(".so") == std::string::npos || (i > 0 && arguments[i - 1] == "-o")) continue;
    if (const std::string abi = abi_of(file); !abi.empty() && abi != abi_) {
      report_for_job(
          fmt::format("{} was built for the {} ABI, and this program is being built for the {} one", file, abi, abi_),
          fmt::format("Compile and link all of it with --abi={0}, or set TUTTI_ABI={0}.", abi));
      return;
    }
  }
}

}  // namespace tutti::commands
