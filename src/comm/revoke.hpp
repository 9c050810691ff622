#pragma once

#include "object/comm.hpp"

namespace tutti::comm {

// Fails the communicator's pending and future operations on every member, except agreeing and shrinking.
void revoke(Comm& comm);
// For a communicator that has just been registered: another member may have revoked it already.
void apply_early_revoke(Comm& comm);

}  // namespace tutti::comm
