// Matched messages. Arguments have been checked, and no lane's lock is held.
#pragma once

#include <optional>

#include "datatype/buffer.hpp"
#include "engine/request.hpp"

namespace tutti {
class Message;
}

namespace tutti::p2p {

// The other side of a transfer. `rank` indexes comm.peers and may be kProcNull.
struct Route {
  Comm& comm;
  int rank;
  int tag;
  Context::Traffic traffic = Context::Traffic::user;
  std::uint32_t era = 0;

  std::uint64_t context() const { return comm.context.in_era(era).for_traffic(traffic).bits(); }
};

enum class Mode {
  standard,
  synchronous,
  buffered,  // like standard, but no tool takes its buffering away
};

// The caller waits for the request, reads its status and disposes of it. Errors come in the status.
Request& isend(const Route& to, const Buffer& data, Mode mode = Mode::standard);
Request& irecv(const Route& from, const Buffer& data);

// If both buffers start at one address, what is sent is copied aside first.
Request& isendrecv(const Route& to, const Buffer& out, const Route& from, const Buffer& in);

// Inactive until restarted.
Request& persistent_send(const Route& to, const Buffer& data, Mode mode);
Request& persistent_receive(const Route& from, const Buffer& data);

// These throw their errors; `recv` fills the status first.
void send(const Route& to, const Buffer& data, Mode mode = Mode::standard);
void recv(const Route& from, const Buffer& data, Status* status = nullptr);
void sendrecv(const Route& to, const Buffer& out, const Route& from, const Buffer& in, Status* status = nullptr);

// Waits for any request, disposes of it, and throws its error.
void settle(Request& request, Status* status = nullptr);

// Looks once, without polling. With `claimed`, the message is taken out of matching and is put there.
std::optional<Status> peek(const Route& from, Message** claimed = nullptr);
Status probe(const Route& from, Message** claimed = nullptr);
// Consumes the message.
Request& irecv(Message& claimed, const Buffer& data);

// Fails the communicator's pending user and collective transfers, here; set Comm::revoked first.
void fail_transfers(Comm& comm, ErrorClass outcome);

// Waits for every buffered send, and detaches the process's buffer.
void detach_buffers();

// Drops what has arrived for a communicator that is gone.
void discard_messages(Context context);

}  // namespace tutti::p2p
