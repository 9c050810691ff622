// The processes that this one knows. Any thread may call these, and all but the last two under a lane's lock too.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "transport/transport.hpp"

namespace tutti::engine {

PeerId self();
ProcessId process_id(PeerId peer);
// Numbers a process on first sight.
PeerId peer_id(ProcessId id);

// Whether any process of another job has a number yet.
bool knows_other_jobs();

// Whether we may share memory with the peer: true for ourselves, and for our job's ranks on this host if shm is
// allowed.
bool is_local(PeerId peer);
// Peers have the same value exactly when they are local to each other. Every member of a job gets the same partition
// of that job's ranks; a process of another job counts as alone on its host.
std::int64_t host_of(PeerId peer);

// Such as "rank 3 on node7".
std::string describe(PeerId peer);

// How to reach the peer over a transport. If that is not known yet, the answer is empty, the launcher is asked, and
// every lane's on_contact_known follows. An empty address means that the peer lacks the transport.
std::optional<transport::Contact> find_contact(PeerId peer, std::string_view transport_name);

// From now on all on the peer's host seem to lack the transport.
void shun_path(PeerId peer, std::string_view transport_name);

// Printable text with which a process of any job can reach this one. It holds the job's secret.
// The first call starts the network, if the job had no need of it.
std::string own_card();

// Learns of a process from its card, and starts the network too. Fails with ErrorClass::port on a bad card.
PeerId meet(std::string_view card);

}  // namespace tutti::engine
