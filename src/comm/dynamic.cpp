#include "comm/dynamic.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/settings.hpp"
#include "bootstrap/bootstrap.hpp"
#include "coll/coll.hpp"
#include "comm/bonds.hpp"
#include "comm/bridge.hpp"
#include "comm/create.hpp"
#include "comm/ports.hpp"
#include "comm/registry.hpp"
#include "comm/runtime.hpp"
#include "comm/world.hpp"
#include "engine/abandoned.hpp"
#include "engine/peers.hpp"
#include "engine/wait.hpp"
#include "object/comm_details.hpp"
#include "os/files.hpp"
#include "os/random.hpp"

namespace tutti::comm {
namespace {

Seconds patience_from(const Hints& hints) {
  return hints.number("timeout").value_or(setting("TUTTI_ACCEPT_TIMEOUT").number());
}

class TemporaryPort {
 public:
  TemporaryPort() = default;
  TemporaryPort(const TemporaryPort&) = delete;
  ~TemporaryPort() { close_port(name); }

  const std::string name = open_port();
};

LeaderLine start_children(std::vector<wire::Program> programs, Seconds patience) {
  const TemporaryPort port;
  bootstrap::spawn(std::move(programs), port.name);
  if (std::optional<LeaderLine> link = accept_link(port.name, patience)) return *link;
  fail(ErrorClass::spawn,
       "The new processes did not call MPI_Init within {} s. If they only start slowly, raise TUTTI_ACCEPT_TIMEOUT.",
       patience);
}

// What each end of a joined socket writes to the other.
struct Greeting {
  std::uint64_t ticket;
  std::array<char, 504> card;
};

Greeting read_greeting(int socket) {
  Greeting greeting{};
  MutableBytes missing = std::as_writable_bytes(std::span{&greeting, 1});
  const auto is_whole = [&] {
    const ssize_t count = recv(socket, missing.data(), missing.size(), MSG_DONTWAIT);
    if (count == 0) fail(ErrorClass::other, "The other end closed the socket without calling MPI_Comm_join.");
    if (count < 0 && errno != EAGAIN && errno != EINTR) fail_with_errno("read from the socket", ErrorClass::arg);
    if (count > 0) missing = missing.subspan(count);
    return missing.empty();
  };
  engine::wait_until(is_whole, {.unannounced = true});
  greeting.card.back() = '\0';
  return greeting;
}

LeaderLine link_over(int socket) {
  Greeting own{os::random_value<std::uint64_t>(), {}};
  engine::own_card().copy(own.card.data(), own.card.size() - 1);
  if (!os::write_all(socket, bytes_of(own))) fail_with_errno("write to the socket", ErrorClass::arg);
  const Greeting theirs = read_greeting(socket);
  return link_leaders(engine::meet(theirs.card.data()), Label{"join"}.add(own.ticket ^ theirs.ticket));
}

// A member's death must not keep the others from letting go.
void meet_for_the_last_time(Comm& comm) {
  try {
    coll::barrier(comm);
  } catch (const Error& error) {
    if (error.kind != ErrorClass::proc_failed && error.kind != ErrorClass::revoked) throw;
  }
}

}  // namespace

Ref<Comm> accept(Comm& comm, int root, std::string_view port, const Hints& hints) {
  return bridge(comm, root, [&] {
    const std::optional<Seconds> patience = hints.number("timeout");
    if (std::optional<LeaderLine> link = accept_link(port, patience)) return *link;
    fail(ErrorClass::port, "Nobody connected within the {} s that the info key timeout allows.", patience.value_or(0));
  });
}

Ref<Comm> connect(Comm& comm, int root, std::string_view port, const Hints& hints) {
  return bridge(comm, root, [&] {
    const Seconds patience = patience_from(hints);
    if (std::optional<LeaderLine> link = request_link(port, patience)) return *link;
    fail(ErrorClass::port,
         "The port's owner did not call MPI_Comm_accept within {} s. To wait longer, raise TUTTI_ACCEPT_TIMEOUT or "
         "the info key timeout.",
         patience);
  });
}

Ref<Comm> spawn(Comm& comm, int root, const std::function<std::vector<wire::Program>()>& programs, const Hints& hints) {
  return bridge(comm, root, [&] { return start_children(programs(), patience_from(hints)); });
}

Ref<Comm> join(int socket) {
  const Ref<Comm> alone = assemble(fresh_context(), make_self_group(), {}, nullptr);
  return bridge(*alone, 0, [socket] { return link_over(socket); });
}

void disconnect(Comm& comm) {
  const std::vector<PeerId> strangers = strangers_in(comm);
  // The callbacks and the buffer may still send.
  comm.details->annotations.attributes.clear();
  detach_any_buffer(comm.send_buffer);
  engine::finish_abandoned([&](const Request& request) { return request.comm.get() == &comm; });
  release(only_in_one(strangers));
  meet_for_the_last_time(comm);
  engine::drain();
  free_comm(comm);
  disconnect_unused(strangers);
}

}  // namespace tutti::comm
