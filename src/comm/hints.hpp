#pragma once

#include "object/comm.hpp"
#include "object/info.hpp"

namespace tutti::comm {

// Keeps the standard's hints for communicators, where their values make sense, and ignores the rest.
void apply_hints(Comm& comm, const Hints& given);

// Takes mpi_assert_memory_alloc_kinds from `given`, or else from the session, for the buffers of calls on `comm` or on
// the window or file that owns it. Adds it to `kept`.
void note_asserted_kinds(Comm& comm, const Hints& given, Hints& kept);

// With the default of each one that was not given.
Hints hints_in_use(const Comm& comm);

}  // namespace tutti::comm
