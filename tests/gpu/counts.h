// Passing memory between two ranks, while the stand-in counts.
#pragma once

#include <unistd.h>

#include "gpu.h"

enum { LONG_MESSAGE = 3 << 20 };

// A real driver counts nothing, and then only the data is checked.
static inline void set(const char* name, long value) {
  if (stand_in(name)) *stand_in(name) = value;
}
#define CHECK_COUNT(name, expected) CHECK_EQ(stand_in(name) ? *stand_in(name) : (expected), expected)

static inline char* filled(Kind kind, size_t size, int value) {
  char *memory = allocate(kind, size), *host = memset(malloc(size), value, size);
  copy_any(memory, host, size);
  free(host);
  return memory;
}

static inline int byte_at(const char* memory) {
  char value = 0;
  copy_any(&value, memory, 1);
  return value;
}

static inline int pass(void* memory, int count, MPI_Datatype type, MPI_Comm comm) {
  return world_rank == 0 ? MPI_Send(memory, count, type, 1, 0, comm)
                         : MPI_Recv(memory, count, type, 0, 0, comm, MPI_STATUS_IGNORE);
}

// The switch is on meanwhile.
static inline void pass_fresh_memory(Kind kind, int size, int value, const char* name) {
  char* memory = filled(kind, size, world_rank == 0 ? value : 0);
  set("bytes_on_bus", 0);
  set(name, 1);
  pass(memory, size, MPI_BYTE, MPI_COMM_WORLD);
  set(name, 0);
  const long on_bus = stand_in("bytes_on_bus") ? *stand_in("bytes_on_bus") : 0;
  CHECK(byte_at(memory) == value && byte_at(memory + size - 1) == value);
  set("bytes_on_bus", on_bus);
  release(kind, memory);
}

static inline void await_zero(const char* name) {
  while (stand_in(name) && *stand_in(name) != 0) usleep(1000);
}
