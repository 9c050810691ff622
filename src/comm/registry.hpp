// What the rest of the process must know while a communicator exists.
#pragma once

#include <vector>

#include "object/comm.hpp"

namespace tutti::comm {

// Opens its lane and counts its processes of other jobs. The communicator's destruction undoes this.
void register_comm(Comm& comm);

// Null if there is none. Any thread may call it.
Ref<Comm> find_comm(Context context);

// The members, in either group, that belong to other jobs.
std::vector<PeerId> strangers_in(const Comm& comm);

// Those of `strangers` that are in just one communicator.
std::vector<PeerId> only_in_one(std::vector<PeerId> strangers);
// Closes the connections to those of `strangers` that are in no communicator any longer.
void disconnect_unused(const std::vector<PeerId>& strangers);

}  // namespace tutti::comm
