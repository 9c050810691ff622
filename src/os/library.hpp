#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"

namespace tutti::os {

// A shared library that is loaded on demand, and stays. Failure throws, with the loader's reason.
class Library {
 public:
  // `folder` is where the build found it, and comes after the loader's own path.
  explicit Library(const char* soname, int scope = RTLD_LOCAL, const char* folder = nullptr)
      : handle_{dlopen(soname, RTLD_LAZY | scope)} {
    if (!handle_ && folder) handle_ = dlopen(fmt::format("{}/{}", folder, soname).c_str(), RTLD_LAZY | scope);
    if (!handle_) fail(ErrorClass::other, "Cannot load {}: {}.", soname, dlerror());
    // It may open descriptors at any time, and would be given the number of a standard stream that is closed. So each
    // of those gets a stand-in, which fails to read and write just the same, and which freopen or dup2 replaces.
    for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
      if (fcntl(stream, F_GETFD) < 0) open("/", O_PATH | O_CLOEXEC);
    }
  }

  bool has(const char* name) const { return dlsym(handle_, name) != nullptr; }
  template <class Pointer>
  Pointer find(const char* name) const {
    void* address = dlsym(handle_, name);
    if (!address) fail(ErrorClass::other, "Cannot find {}: {}.", name, dlerror());
    return reinterpret_cast<Pointer>(address);
  }

 private:
  void* handle_;
};

// The function of this name, with the type that its header declares.
#define TUTTI_FIND(library, function) (library).find<decltype(&::function)>(#function)

}  // namespace tutti::os
