#pragma once

#include <memory>

#include "bootstrap/bootstrap.hpp"
#include "transport/transport.hpp"

namespace tutti::transport::pairs {

// Shared memory with this user's processes of other jobs on this host, such as spawned ones. A job's own memory has no
// room for them, so a sender makes a pipe for each receiver, and hands it over on a local socket. The socket then wakes
// either side, and ends when its process does.
std::unique_ptr<Transport> start(const bootstrap::Job& job);

}  // namespace tutti::transport::pairs
