#include "tools/check/marks.hpp"

#include <dlfcn.h>

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#define TUTTI_TELL_VALGRIND(request, start, size) static_cast<void>(VALGRIND_##request(start, size))
#else
#define VALGRIND_MAKE_MEM_DEFINED(start, size) 0
#define TUTTI_TELL_VALGRIND(request, start, size) (static_cast<void>(start), static_cast<void>(size))
#endif

#ifdef __has_feature
#define TUTTI_HAS_FEATURE __has_feature
#else
#define TUTTI_HAS_FEATURE(feature) 0
#endif

#include "base/settings.hpp"
#include "datatype/runs.hpp"

namespace tutti::tools::check {
namespace {

// Null in a program that was built without it.
struct AddressSanitizer {
  void (*poison)(const void* start, std::size_t size);
  void (*unpoison)(const void* start, std::size_t size);
  void* (*find_poison)(void* start, std::size_t size);
  void (*report)(const void* code, void* frame, void* stack, void* address, int is_write, std::size_t size);
} asan;

bool is_marking = false;

template <class Function>
void find_function(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

void for_each_run(const Buffer& buffer, void (*visit)(void* start, std::size_t size)) {
  if (!is_marking || buffer.is_on_device()) return;
  for (RunCursor cursor{buffer}; const Run* run = cursor.next();) {
    visit(reinterpret_cast<void*>(run->address(buffer)), run->length);
  }
}

}  // namespace

bool start_marking() {
#if defined(__SANITIZE_ADDRESS__) || TUTTI_HAS_FEATURE(address_sanitizer)
  return false;  // this build is for testing the library, whose fastest paths marking would bypass
#endif
  if (!setting("TUTTI_MARK_BUFFERS").flag()) return false;
  find_function(asan.poison, "__asan_poison_memory_region");
  find_function(asan.unpoison, "__asan_unpoison_memory_region");
  find_function(asan.find_poison, "__asan_region_is_poisoned");
  find_function(asan.report, "__asan_report_error");
  // Only memcheck answers this. Valgrind's profilers should see the ordinary paths.
  is_marking = asan.poison || VALGRIND_MAKE_MEM_DEFINED(&is_marking, sizeof is_marking) != 0;
  return is_marking;
}

bool is_marking_memory() { return is_marking; }

void require_addressable(const Buffer& buffer) {
  for_each_run(buffer, [](void* start, std::size_t size) {
    TUTTI_TELL_VALGRIND(CHECK_MEM_IS_ADDRESSABLE, start, size);
    if (void* bad = asan.find_poison ? asan.find_poison(start, size) : nullptr) {
      void* const frame = __builtin_frame_address(0);
      asan.report(__builtin_return_address(0), frame, frame, bad, 0, 1);
    }
  });
}

void hide(const Buffer& buffer) {
  for_each_run(buffer, [](void* start, std::size_t size) {
    TUTTI_TELL_VALGRIND(MAKE_MEM_NOACCESS, start, size);
    if (asan.poison) asan.poison(start, size);
  });
}

void reveal(const Buffer& buffer) {
  for_each_run(buffer, [](void* start, std::size_t size) {
    TUTTI_TELL_VALGRIND(MAKE_MEM_DEFINED, start, size);
    if (asan.unpoison) asan.unpoison(start, size);
  });
}

void mark_written(const Buffer& buffer) {
  for_each_run(
      buffer, [](void* start, std::size_t size) { TUTTI_TELL_VALGRIND(MAKE_MEM_DEFINED_IF_ADDRESSABLE, start, size); });
}

}  // namespace tutti::tools::check
