#include "engine/failure.hpp"
#include "engine/peers.hpp"
#include "engine/wait.hpp"
#include "object/predefined.hpp"
#include "p2p/losses.hpp"
#include "p2p/message.hpp"
#include "p2p/station.hpp"

namespace tutti::p2p {
namespace {

Immortal<Message> no_process{Predefined{static_cast<HandleIndex>(MessageId::mpi_message_no_proc)}};

void fail_if_hopeless(const Route& from) {
  if (from.traffic == Context::Traffic::service) return;
  if (from.comm.revoked) fail(ErrorClass::revoked, "The communicator has been revoked.");
  if (from.rank == kAnySource) {
    if (!has_unacknowledged_loss(from.comm)) return;
    fail(ErrorClass::proc_failed, "A process that could have sent the message has been lost.");
  }
  const PeerId peer = from.comm.peers->peer(from.rank);
  if (engine::is_lost(peer))
    fail(ErrorClass::proc_failed, "The probe is for {}, which is lost.", engine::describe(peer));
}

// Tells the deadlock detector what a probe needs, without the rule that any lost member fails the wait.
class Probe final : public Request {
 public:
  explicit Probe(const Route& from) : need_{Need::Kind::message, &from.comm, from.rank, from.tag} { comm = &from.comm; }
  void list_needs(std::vector<Need>& needs) const override { needs.push_back(need_); }

 private:
  Need need_;
};

struct FromNoProcess final : Request {
  FromNoProcess() {
    status.source = kProcNull;
    finish();
  }
  void cancel() override {}
};

}  // namespace

std::optional<Status> peek(const Route& from, Message** claimed) {
  if (from.rank == kProcNull) {
    if (claimed) *claimed = &*no_process;
    return Status{.source = kProcNull};
  }
  engine::Lane& lane = engine::lane_of(from.comm.context);
  std::unique_lock hold{lane};
  auto& waiting = station_of(lane).early;
  Early* early = waiting.find(Key::of(from.context(), from.rank, from.tag));
  if (!early) {
    hold.unlock();
    if (engine::reasons_of(lane.number) != 0) fail_if_hopeless(from);
    return std::nullopt;
  }
  if (claimed) {
    *claimed = new Message{from.comm, *early};
    waiting.remove(*early);
    report_early(*early, Stage::matched);
  }
  return early->status();
}

Status probe(const Route& from, Message** claimed) {
  std::optional<Status> found = peek(from, claimed);
  if (found) return *found;
  Probe waiting{from};
  Request* const request = &waiting;
  engine::wait_until([&] { return (found = peek(from, claimed)).has_value(); }, {.requests = {&request, 1}});
  return *found;
}

Request& irecv(Message& claimed, const Buffer& data) {
  if (!claimed.early) return *new FromNoProcess;
  Early& early = *claimed.early;
  std::unique_lock hold{early.lane};
  Transfer& receive = station_of(early.lane).take_transfer(early.lane);
  const Context::Traffic traffic = Context::from_bits(early.key.context).traffic();
  receive.prepare({*claimed.comm, early.key.source(), early.key.tag(), traffic}, data, false);
  receive.match(early.from, early.key, early.offer.size, true);
  early.deliver(receive);
  hold.unlock();
  claimed.free_handle();
  return receive;
}

}  // namespace tutti::p2p
