// The world model: what exists between MPI_Init and MPI_Finalize.
#pragma once

#include "object/session.hpp"

namespace tutti::comm {

enum class WorldState { unborn, running, finalized };
WorldState world_state();

// Communicates only in a spawned job, which connects to its parent here.
void open_world(ThreadLevel level);

// The two halves of MPI_Finalize. The first runs the program's delete callbacks, while all of MPI still works.
void delete_world_attributes();
// `meet` is a barrier on closing_comm(), for a job that cannot lose ranks. It tells whether any passed a flag.
void close_world(bool (*meet)(Comm& everyone, bool flag));

// The world's ranks during MPI_Finalize, on a context where nothing can match a call that a rank has yet to finish.
Comm& closing_comm();

ThreadLevel world_thread_level();
bool is_main_thread();

// Null if this job was not spawned, and once the program has freed that communicator.
Comm* parent_comm();

// Runs the delete callbacks, and ends the program's use of a communicator that it made.
void free_comm(Comm& comm);

}  // namespace tutti::comm
