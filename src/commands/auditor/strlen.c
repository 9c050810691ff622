// Clang calls this for std::string_view, even where it is told to call no library.
#include <stddef.h>

__attribute__((visibility("hidden"))) size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}
