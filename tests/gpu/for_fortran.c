#define TEST_NO_MAIN
#include "gpu.h"

void* copy_to_device(const void* values, size_t bytes) {
  use_device(0);
  void* memory = allocate(DEVICE, bytes);
  copy_any(memory, values, bytes);
  return memory;
}

void copy_from_device(void* values, const void* memory, size_t bytes) { copy_any(values, memory, bytes); }
