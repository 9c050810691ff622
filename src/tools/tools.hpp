// The tools' part in the library's life.
#pragma once
#include "object/comm.hpp"

namespace tutti::tools {

// Call before each comm::enter. Only the first call does anything.
void start();
bool has_started();
// Pauses or resumes a profile or trace, if there is one.
void set_profiling(bool on);

// The tools' share of MPI_Finalize, while MPI_COMM_WORLD still works. Collective.
void finish();

// The share of shmem_finalize, in a program that has not called MPI_Init. Collective.
void finish_without_world(Comm& everyone);

}  // namespace tutti::tools
