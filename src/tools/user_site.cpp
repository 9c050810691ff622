#include "tools/user_site.hpp"

#include <unwind.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <unordered_map>

#include "base/immortal.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/source_lines.hpp"
#include "tools/python.hpp"

namespace tutti::tools {
namespace {

enum class Author { user, library, python };

bool is_installed(std::string_view path) {
  constexpr std::array kRoots{"/usr/", "/lib/", "/lib64/", "/nix/store/", "/cvmfs/"};
  constexpr std::array kFolders{"-packages/", "/spack/", "/easybuild/"};
  const std::string conda{os::variable("CONDA_PREFIX")};
  return std::ranges::any_of(kRoots, [&](const char* root) { return path.starts_with(root); }) ||
         std::ranges::any_of(kFolders, [&](const char* folder) { return path.find(folder) != path.npos; }) ||
         (!conda.empty() && path.starts_with(conda + "/"));
}

// Those that users often build for themselves.
bool is_known_library(std::string_view path) {
  constexpr std::array kNames{"libmpi",     "libpetsc",    "libslepc",  "libHYPRE",    "libhdf5",
                              "libnetcdf",  "libpnetcdf",  "libadios",  "libfftw",     "libscalapack",
                              "libsuperlu", "libparmetis", "libboost_", "libtrilinos", "libteuchos",
                              "libtpetra",  "libsundials", "libp4est",  "libcaf_"};
  return std::ranges::any_of(kNames, [&](const char* name) { return os::base_name(path).starts_with(name); });
}

Author author_of(const void* address) {
  static std::mutex mutex;
  static Immortal<std::unordered_map<const void*, Author>> authors;
  if (const std::lock_guard hold{mutex}; authors->contains(address)) return authors->at(address);
  const os::CodePlace place = os::place_of_call(address);
  const bool is_library = !place.is_in_script && (is_installed(place.file) || is_known_library(place.file));
  const Author author = !place.is_in_script && is_python(place.file) ? Author::python
                        : is_library                                 ? Author::library
                                                                     : Author::user;
  const std::lock_guard hold{mutex};
  return (*authors)[address] = author;
}

struct SiteSearch {
  const void* caller;
  bool has_passed_caller = false;
  const void* found = nullptr;
};

_Unwind_Reason_Code look_at_frame(_Unwind_Context* context, void* argument) {
  SiteSearch& search = *static_cast<SiteSearch*>(argument);
  const auto* address = reinterpret_cast<const void*>(_Unwind_GetIP(context));
  search.has_passed_caller |= address == search.caller;
  if (!search.has_passed_caller || !address || author_of(address) == Author::library) return _URC_NO_REASON;
  search.found = address;
  return _URC_END_OF_STACK;
}

}  // namespace

const void* user_site(const void* caller) {
  // A packaged application has no code of the user's, and its own lines are the best there are.
  static const bool has_no_user_code = [] {
    const std::string executable = os::real_path("/proc/self/exe");
    return is_installed(executable) && !is_python(executable);
  }();
  if (has_no_user_code || author_of(caller) == Author::user) return caller;
  SiteSearch search{caller};
  _Unwind_Backtrace(look_at_frame, &search);
  const void* site = search.found && author_of(search.found) == Author::python ? python_site() : search.found;
  return site ? site : caller;
}

}  // namespace tutti::tools
