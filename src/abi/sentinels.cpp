#include "abi/sentinels.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/immortal.hpp"

namespace tutti::abi {
namespace {

using Originals = std::map<const void*, const void*>;  // by the address of the copy

// Grows whenever a library comes or goes.
std::uint64_t count_loads() {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* result) {
        *static_cast<std::uint64_t*>(result) = library->dlpi_adds + library->dlpi_subs;
        return 1;
      },
      &count);
  return count;
}

std::vector<void*> open_loaded_libraries() {
  std::vector<std::string> names;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
        static_cast<decltype(&names)>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &names);
  std::vector<void*> libraries;
  for (const std::string& name : names) {
    if (void* library = dlopen(name.empty() ? nullptr : name.c_str(), RTLD_LAZY | RTLD_NOLOAD))
      libraries.push_back(library);
  }
  return libraries;
}

bool main_program_has(const void* sentinel) {
  Dl_info block;
  link_map* owner = nullptr;
  return dladdr1(sentinel, &block, reinterpret_cast<void**>(&owner), RTLD_DL_LINKMAP) && !owner->l_prev;
}

Originals find_copies() {
  Originals originals;
  if (main_program_has(kSentinels[0].in_place) || main_program_has(kSentinels[1].in_place)) {
    sentinels_may_have_copies.store(false, std::memory_order_relaxed);
    return originals;
  }
  const std::vector<void*> libraries = open_loaded_libraries();
  using Addresses = std::array<const char*, std::size(kSentinels) * sizeof(Sentinels) / sizeof(void*)>;
  for (const char* sentinel : std::bit_cast<Addresses>(kSentinels)) {
    Dl_info block;
    if (!dladdr(sentinel, &block) || !block.dli_sname) continue;
    const std::string name = block.dli_sname;
    // With -fno-underscoring and -fsecond-underscore too.
    for (const std::string& spelling : {name, name.substr(0, name.size() - 1), name + '_'}) {
      for (void* library : libraries) {
        const auto* copy = static_cast<const char*>(dlsym(library, spelling.c_str()));
        if (copy) originals[copy + (sentinel - static_cast<const char*>(block.dli_saddr))] = sentinel;
      }
    }
  }
  std::ranges::for_each(libraries, dlclose);
  dlerror();  // the misses are not the program's errors
  return originals;
}

}  // namespace

const void* original_of(const void* address) {
  static std::mutex mutex;
  static std::uint64_t known_loads = 0;
  static Immortal<Originals> known;

  const std::uint64_t loads = count_loads();
  const auto find_in = [&](const Originals& originals) {
    const auto found = originals.find(address);
    return found == originals.end() ? address : found->second;
  };
  if (const std::lock_guard lock{mutex}; loads == known_loads) return find_in(*known);
  // Not under our lock: a plug-in's constructor may be calling us while it holds the loader's.
  Originals originals = find_copies();
  const std::lock_guard lock{mutex};
  known_loads = loads;
  return find_in(*known = std::move(originals));
}

}  // namespace tutti::abi
