#pragma once

#include "engine/observer.hpp"
#include "shmem/core.h"
#include "shmem/symmetric.hpp"

namespace tutti::shmem::inspect {

// Shows the routines to the tools. Call these only while `is_on`.

inline bool is_on() { return engine::is_observed(engine::kArgumentsAreInspected); }

struct Access {
  bool writes = false;
  bool fetches = false;
  int atomic_width = 0;
  completion ends = BLOCKING;
};

// Collective.
void open_zones(Comm& world);

// Before a store can be seen, and after a get into `local`. `layout` spreads it over the target, and `local` is this
// PE's buffer, if that matters.
[[gnu::cold]] void access(Remote at, Count size, Access what, const void* local = nullptr,
                          const Datatype* layout = nullptr);

// These come before what they name. PEs can see by a fence or a signal that puts have arrived, which is all that
// matters for races, but only a quiet frees their buffers.
[[gnu::cold]] void delivery(int pe = kAnySource);
[[gnu::cold]] void quiet(int pe = kAnySource);
[[gnu::cold]] void collective(Comm& team, Count bytes_for_each = 0);
[[gnu::cold]] void unlock(Remote lock, int home);

// And these after.
[[gnu::cold]] void lock(Remote lock, int home);
[[gnu::cold]] void saw_memory();

}  // namespace tutti::shmem::inspect
