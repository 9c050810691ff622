#include "p2p/transfer.hpp"

#include <utility>

#include "engine/failure.hpp"
#include "engine/peers.hpp"
#include "object/comm_details.hpp"
#include "os/clock.hpp"
#include "p2p/device_transfer.hpp"
#include "p2p/eager.hpp"
#include "p2p/rendezvous.hpp"
#include "p2p/shared_copy.hpp"

namespace tutti::p2p {
namespace {

using State = Transfer::State;

void on_loss(engine::Lane& lane, PeerId lost) {
  Station& station = station_of(lane);
  for (Transfer* transfer : station.transfers) {
    if (transfer->state == State::idle || transfer->state == State::moving) continue;
    if (transfer->state != State::posted) {
      if (transfer->channel->peer == lost) transfer->complete(ErrorClass::proc_failed);
    } else if (transfer->rank != kAnySource && transfer->comm->peers->peer(transfer->rank) == lost) {
      transfer->withdraw(ErrorClass::proc_failed);
    }
  }
}

const engine::LossRegistration kLossObserver{on_loss};

}  // namespace

void Transfer::start() {
  if (rank == kProcNull) {
    status.source = kProcNull;
    return finish();
  }
  const std::lock_guard hold{lane};
  channel = nullptr;
  is_send ? launch_send(*this) : launch_receive(station_of(lane), *this);
}

[[gnu::noinline]] void Transfer::complete_slowly(ErrorClass outcome) {
  if (on_device) outcome = end_device_transfer(*this, outcome);
  if (sender_token != 0) answer_done(*channel, std::exchange(sender_token, 0), outcome);
  if (claim >= 0) end_shared_copy(*this);
  exposure.reset();
  stripes.reset();
  recalled_for = ErrorClass::success;
  has_extras = false;
  if (Early* early = std::exchange(fills, nullptr)) {
    state = State::idle;
    station_of(lane).give_back(*this);
    return early->complete(outcome);
  }
  if (outcome != ErrorClass::success) status.error = outcome;
  complete(ErrorClass::success);
}

void Transfer::withdraw(ErrorClass outcome) {
  if (state == State::posted) {
    station_of(lane).posted.remove(*this);
    status.cancelled = outcome == ErrorClass::success;
    complete(outcome);
  } else if (state == State::offered) {
    recalled_for = outcome;
    has_extras = true;
    recall(*this);
  }
}

void Transfer::cancel() {
  const std::lock_guard hold{lane};
  withdraw(ErrorClass::success);
}

void Transfer::dispose() { recycle(*this); }

void Transfer::list_needs(std::vector<Need>& needs) const {
  const std::lock_guard hold{lane};
  if (state != State::posted && state != State::offered) return Request::list_needs(needs);
  const bool is_collective = Context::from_bits(node.key.context).traffic() == Context::Traffic::collective;
  const Need::Kind kind = is_send ? Need::Kind::receiver : Need::Kind::message;
  needs.push_back({is_collective ? Need::Kind::members : kind, comm.get(), rank, node.key.tag()});
}

std::string Transfer::explain_error() const {
  if (status.error == ErrorClass::other && device_failure) return *device_failure;
  switch (status.error) {
    case ErrorClass::truncate:
      if (Context::from_bits(node.key.context).traffic() != Context::Traffic::user) {
        return fmt::format(
            "Rank {} sent {} bytes where {} were expected.\nPass matching counts and datatypes on all ranks.",
            status.source, message_size, buffer.size);
      }
      return fmt::format(
          "Rank {} sent {} bytes (tag {}, {}); the buffer holds {}.\n"
          "Pass a larger count, or ask for the size first with MPI_Probe.",
          status.source, message_size, status.tag, describe(*comm), buffer.size);
    case ErrorClass::buffer:
      return fmt::format(
          "The message could not be copied {} {}, which may have died.\n"
          "Check that both buffers are as large as their counts say.",
          is_send ? "to" : "from", engine::describe(channel->peer));
    case ErrorClass::proc_failed:
      if (rank == kAnySource && !channel) return "A process that could have sent the message has been lost.";
      return fmt::format("The transfer needs {}, which has been lost.",
                         engine::describe(channel ? channel->peer : comm->peers->peer(rank)));
    case ErrorClass::revoked: return "The communicator has been revoked.";
    default: return {};
  }
}

[[gnu::noinline]] void Transfer::report_event(Stage stage) const {
  const bool matched = !is_send && channel;
  engine::Event event{.stage = stage,
                      .is_send = is_send,
                      .context = Context::from_bits(node.key.context),
                      .rank = matched ? status.source : rank,
                      .tag = matched ? status.tag : node.key.tag(),
                      .bytes = matched ? message_size : buffer.size,
                      .buffer = buffer,
                      .request = this};
  if (event.rank >= 0) event.peer = comm->peers->peer(event.rank);
  engine::observer.load()->on_transfer(event);
}

}  // namespace tutti::p2p
