// What processes send each other over a fabric. Anyone can send to an endpoint, and messages may pass each other.
#pragma once

#include <optional>

#include "transport/handshake.hpp"
#include "transport/ofi/port.hpp"

namespace tutti::transport::ofi {

// Admits a message to one link of its receiver. Only a holder of the job's secret is ever told one.
struct Ticket {
  std::uint64_t password = 0;
  std::uint64_t link = 0;
};

enum class Type : std::uint8_t { greeting = 1, frame, status };

struct Envelope {
  std::uint64_t password;
  Type type : 8;
  std::uint32_t link : 24;
  std::uint32_t sequence;  // of a frame
};
static_assert(sizeof(Envelope) == 16);

struct FrameStart {
  Envelope envelope;
  Header header;
};

// Tells how many frames have gone each way, so that a process knows when it may exit, and that its peer lives.
struct Status {
  Envelope envelope;
  std::uint32_t sent;
  std::uint32_t received;
  bool is_question;  // to be answered once all `sent` frames are in
  bool is_goodbye;   // unless more frames follow, silence is no fault
};

// Gives the other side our lane's name and a ticket. The call goes to the callee's lane 0; its own lane answers.
// The callee keeps nothing and says nothing until the proof is good, so strangers cost it no memory.
struct Greeting {
  enum class Role : std::uint64_t { call, answer, hold };  // the last says that the lane is not open yet

  Envelope envelope{.type = Type::greeting};
  Role role = Role::call;
  Hello hello;  // the answer repeats the call's
  Name name;
  Ticket masked_ticket;
  wire::Proof proof{};

  // The secret is that of the callee's job, both ways.
  static Greeting seal(Role role, const Hello& hello, const Name& name, Ticket ticket, const wire::Secret& secret);
  std::optional<Ticket> open(const wire::Secret& secret) const;
};

}  // namespace tutti::transport::ofi
