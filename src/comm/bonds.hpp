#pragma once

#include <vector>

#include "base/types.hpp"

namespace tutti::comm {

// MPI_Finalize is collective over connected jobs. The two leaders that made a connection stand for their jobs in that.

// Before the connection is complete on either side. A process of our own job needs no bond.
void bind_to(PeerId leader);
// These processes are about to be disconnected from us.
void release(const std::vector<PeerId>& strangers);
bool has_bonds();

// Tells the other leaders that we have finished.
void take_leave();
// Until each has finished too, has released us, or is lost.
void await_leave();

}  // namespace tutti::comm
