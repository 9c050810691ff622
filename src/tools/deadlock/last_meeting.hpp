#pragma once

#include "object/comm.hpp"

namespace tutti::tools {

// The barrier of MPI_Finalize. It also compares the ranks' latest collectives on MPI_COMM_WORLD, because calls that
// disagree need not hang: each rank may take itself for the root.
// True if any rank has passed the flag.
bool hold_last_meeting(Comm& everyone, bool flag);

}  // namespace tutti::tools
