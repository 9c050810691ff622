// Reads the parts of a snapshot from the library's state. Hold no lane's lock.
#pragma once

#include "engine/wait.hpp"
#include "tools/deadlock/snapshot.hpp"

namespace tutti::tools {

struct Portrait {
  Wait wait;  // but for its place

  std::vector<PastCollective> collectives;  // on the communicators that it waits on
};

// Appends the communicator's latest.
void add_collectives(const Comm& comm, std::vector<PastCollective>& collectives);

// Of the calling thread's wait.
Portrait portray(const engine::Awaited& awaited);

// Whether the calling thread is in MPI_Finalize, with no session left for others to use.
bool is_in_finalize();

Snapshot::Escape find_escape(std::size_t stalled_threads, bool is_finalizing);

// No other thread may be making or freeing a communicator.
std::vector<CollectiveCount> count_collectives();

// No other thread may be making or freeing a window.
std::vector<HeldLock> list_held_locks();

// The first few.
std::vector<Unreceived> list_unreceived();

}  // namespace tutti::tools
