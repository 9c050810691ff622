// Finds the drivers that the program has loaded, at any time, and the contexts that its memory is in.

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <string>

#include "base/immortal.hpp"
#include "device/device.hpp"
#include "device/gpu.hpp"
#include "os/installation.hpp"

namespace tutti::device {
namespace {

constinit std::array<std::atomic<Driver*>, 2> drivers{};  // by vendor
constinit std::array<std::atomic<Gpu*>, Gpu::kMost> contexts{};
constinit std::mutex contexts_mutex;

// The loader appends each library to a list. So while our bookmark is the last there, nothing new has been loaded,
// and seeing that costs a call two loads.
struct Bookmark {
  std::mutex mutex;
  void* handle = nullptr;
  bool is_missing = false;  // the library was copied without it, and so every call must search
  std::atomic<const void* const*> successor{&kLookAgain};
} constinit bookmark;

// A thread may still look at a bookmark that has just been closed. Whatever it reads there is right for its call,
// which began before the search that found no new driver.
bool may_have_new_libraries() { return !is_null_now(bookmark.successor.load(std::memory_order_acquire)); }

void open_new_drivers() {
  std::array<std::string, 2> files;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) {
        const std::string_view path = library->dlpi_name;
        const std::string_view name = path.substr(path.rfind('/') + 1);
        // A Python wheel's copy has a hash in its name.
        const bool is_hip = name.starts_with("libamdhip64");
        if (is_hip || name.starts_with("libcuda.so")) static_cast<std::string*>(found)[is_hip] = path;
        return 0;
      },
      files.data());
  for (std::size_t vendor = 0; vendor < files.size(); ++vendor) {
    if (files[vendor].empty() || drivers[vendor]) continue;
    try {
      drivers[vendor] = (Vendor(vendor) == Vendor::cuda ? open_cuda : open_hip)(files[vendor].c_str()).release();
    } catch (const Error&) {
      // Only a stub, or a driver too old for today's programs, lacks a function.
    }
  }
}

void look_for_drivers() {
  const std::lock_guard hold{bookmark.mutex};
  if (!may_have_new_libraries()) return;
  cause_to_ask = bookmark.successor = &kLookAgain;
  static Immortal<std::string> path{os::installation_prefix() + "/lib/tutti/bookmark.so"};
  open_new_drivers();
  if (bookmark.is_missing) return;
  if (bookmark.handle) dlclose(bookmark.handle);
  bookmark.handle = dlopen(path->c_str(), RTLD_LAZY | RTLD_LOCAL);
  link_map* entry = nullptr;
  bookmark.is_missing = !bookmark.handle || dlinfo(bookmark.handle, RTLD_DI_LINKMAP, &entry) != 0;
  if (bookmark.is_missing) return static_cast<void>(dlerror());
  open_new_drivers();  // another thread may have loaded one meanwhile
  bookmark.successor = reinterpret_cast<const void* const*>(&entry->l_next);
  if (!drivers[0] && !drivers[1]) cause_to_ask = bookmark.successor.load();
}

Gpu& gpu_at(Driver& driver, Home home) {
  const auto is_end_or_it = [&](const Gpu* known) {
    return !known || (&known->driver == &driver && known->home == home);
  };
  if (auto* found = std::ranges::find_if(contexts, is_end_or_it); found != contexts.end()) {
    if (Gpu* known = *found; known && is_end_or_it(known)) return *known;
  }
  const std::lock_guard hold{contexts_mutex};
  auto* const found = std::ranges::find_if(contexts, is_end_or_it);
  if (found == contexts.end())
    fail(ErrorClass::other, "Buffers have come from more than {} GPU contexts. Use fewer.", Gpu::kMost);
  if (!*found) *found = new Gpu{driver, home, static_cast<int>(found - contexts.begin())};
  return **found;
}

}  // namespace

bool may_be_used() {
  if (may_have_new_libraries()) look_for_drivers();
  return drivers[0] || drivers[1] || access("/dev/nvidiactl", F_OK) == 0 || access("/dev/kfd", F_OK) == 0;
}

Gpu* gpu_of(const void* address) {
  if (may_have_new_libraries()) look_for_drivers();
  for (Driver* const driver : drivers) {
    if (const std::optional<Home> home = driver ? driver->home_of(address) : std::nullopt)
      return &gpu_at(*driver, *home);
  }
  return nullptr;
}

Gpu& Gpu::numbered(int number) { return *contexts[number]; }

}  // namespace tutti::device
