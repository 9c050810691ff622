#include "abi/other_libraries.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/error.hpp"

namespace tutti::abi {
namespace {

// The C++ and OpenSHMEM libraries are missing here because they only call a C library.
constexpr std::array<std::string_view, 8> kMpiLibraries{
    "libmpi",     "libmpi_abi",   "libmpich",         "libmpichfort",
    "libmpifort", "libmpi_mpifh", "libmpi_usempif08", "libmpi_usempi_ignore_tkr"};

bool is_mpi_library(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return std::ranges::find(kMpiLibraries, file.substr(0, file.find(".so"))) != kMpiLibraries.end();
}

bool holds_this_code(const dl_phdr_info& library) {
  const auto offset = reinterpret_cast<ElfW(Addr)>(&holds_this_code) - library.dlpi_addr;
  return std::any_of(library.dlpi_phdr, library.dlpi_phdr + library.dlpi_phnum, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  });
}

// A wheel cannot hold links, so there a library's other names are empty libraries that need it.
bool holds_code(const dl_phdr_info& library) {
  return std::any_of(library.dlpi_phdr, library.dlpi_phdr + library.dlpi_phnum,
                     [](const ElfW(Phdr) & segment) { return segment.p_type == PT_LOAD && (segment.p_flags & PF_X); });
}

struct Libraries {
  const char* own = "";
  const char* other = nullptr;
};

// Programs open libmpi.so to reach the library that they already have. A front's DT_RPATH leads that name to itself,
// and the loader remembers the answer.
[[gnu::constructor]] void claim_plain_name() {
  if (!dlopen("libmpi.so", RTLD_LAZY | RTLD_NOLOAD)) dlerror();
}

}  // namespace

void refuse_other_libraries() {
  Libraries found;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* state) {
        auto& libraries = *static_cast<Libraries*>(state);
        if (holds_this_code(*library)) {
          libraries.own = library->dlpi_name;
        } else if (is_mpi_library(library->dlpi_name) && holds_code(*library)) {
          libraries.other = library->dlpi_name;
        }
        return 0;
      },
      &found);
  if (!found.other) return;
  fail(ErrorClass::abi,
       "This process has loaded two MPI libraries, {} and {}, which cannot share handles or ranks.\n"
       "Build all its parts for one ABI; tutti-info PROGRAM shows which parts need which.",
       found.own, found.other);
}

}  // namespace tutti::abi
