#include "p2p/rendezvous.hpp"

#include "p2p/device_transfer.hpp"
#include "p2p/shared_copy.hpp"
#include "p2p/striping.hpp"

namespace tutti::p2p {
namespace {

using engine::Arrival;
using engine::Channel;
using engine::Header;
using engine::Lane;
using engine::Protocol;
using engine::Sent;
using State = Transfer::State;

// Header::word holds the token of the transfer that the step is about, which is the addressee's except in `recall`.
enum class Step {
  send_data,   // first: the receiver's token; second: how many bytes
  data,        // the body
  share_copy,  // first: the receiver's token; the prefix is a SharedCopy
  done,        // first: the outcome
  recall,      // first and second: the key
  dropped,
};

Header step_header(Step step, std::uint32_t token, std::uint64_t first = 0, std::uint64_t second = 0) {
  return engine::header_of(engine::Kind::rendezvous, step, token, first, second);
}

void ask_for_data(Transfer& receive, std::uint32_t token, Count size) {
  receive.state = State::accepted;
  if (receive.channel->send(step_header(Step::send_data, token, token_of(receive), size)) == Sent::failed) {
    return receive.complete(ErrorClass::proc_failed);
  }
  receive.channel->expect_answer();
}

void send_data(Transfer& send, std::uint32_t token, Count size) {
  send.state = State::moving;
  send.notify(Stage::transfer_begun);
  complete_unless_posted(send,
                         send.channel->send(step_header(Step::data, token), {}, send.buffer.part(0, size), &send));
}

// Whoever copies the last piece tells the other side. If the kernel refused any, all goes again in frames.
void finish_shared_copy(Transfer& own, std::uint32_t other, Count size, CopyResult result) {
  if (result == CopyResult::failed) return own.is_send ? send_data(own, other, size) : ask_for_data(own, other, size);
  if (result == CopyResult::unfinished) return;
  answer_done(*own.channel, other, ErrorClass::success);
  own.complete(ErrorClass::success);
}

bool try_shared_copy(Transfer& receive, const Offer& what, std::uint32_t token) {
  const auto copy = begin_shared_copy(receive);
  if (!copy) return false;
  receive.state = State::accepted;
  receive.channel->send(step_header(Step::share_copy, token, token_of(receive)), bytes_of(*copy));
  finish_shared_copy(receive, token, copy->size, read_pieces(*copy, receive, what.place.address));
  return true;
}

bool try_read(Transfer& receive, const Offer& what, std::uint32_t token) {
  if (what.protocol == Protocol::striped) return try_fetch_stripes(receive, token);
  transport::Link* link = receive.channel->link();
  if (what.protocol == Protocol::streamed || !receive.buffer.is_plain() || !link || !link->reaches_memory())
    return false;
  const std::atomic<bool>* sender_waits =
      what.protocol == Protocol::streamed_or_fetched ? link->waiting_hint() : nullptr;
  if (sender_waits && engine::glance([&] { return sender_waits->load(std::memory_order_relaxed); })) return false;
  if (try_shared_copy(receive, what, token)) return true;
  return try_get(receive, receive.buffer, what, token);
}

// Takes in the data of a message that was offered only for lack of credit, as if it had been eager.
void buffer_offer(Early& early) {
  Transfer& filler = station_of(early.lane).take_transfer(early.lane);
  filler.is_send = false;
  filler.channel = &early.from;
  filler.buffer = early.hold_data();
  filler.fills = &early;
  filler.has_extras = true;
  ask_for_data(filler, std::exchange(early.token, 0), early.offer.size);
}

void on_offer(Lane& lane, Arrival& arrival) {
  const Header& header = arrival.header;
  const Key key{header.first, header.second};
  const auto what = arrival.take<Offer>();
  if (Transfer* receive = station_of(lane).posted.match(key)) {
    receive->match(arrival.channel, key, what.size);
    return accept(*receive, what, header.word);
  }
  auto* early = new (lane) Early{lane, arrival.channel, key, what, header.word};
  add_early(*early);
  if (OfferReason{header.detail} == OfferReason::credit && arrival.channel.lend_credit(what.size)) {
    buffer_offer(*early);
  }
}

// If the message is not there it has been matched, and its sender will hear so.
void on_recall(Lane& lane, Arrival& arrival) {
  const Key key{arrival.header.first, arrival.header.second};
  auto& waiting = station_of(lane).early;
  Early* const first = waiting.find(key);
  for (Early* early = first; early;) {
    if (early->token == arrival.header.word && &early->from == &arrival.channel) {
      waiting.remove(*early);
      return early->discard();
    }
    if (waiting.size() == 1) return;
    early = early->nodes[0].next->item;
    if (early == first) return;
  }
}

void on_step(Lane& lane, Arrival& arrival) {
  const Header& header = arrival.header;
  const Step step{header.detail};
  if (step == Step::recall) return on_recall(lane, arrival);
  Transfer& transfer = transfer_of(header.word);
  const auto other = static_cast<std::uint32_t>(header.first);
  switch (step) {
    case Step::send_data: return send_data(transfer, other, static_cast<Count>(header.second));
    case Step::data:
      transfer.state = State::moving;
      if (arrival.land(transfer.buffer, transfer)) transfer.complete(ErrorClass::success);
      return;
    case Step::share_copy: {
      transfer.notify(Stage::transfer_begun);
      const auto copy = arrival.take<SharedCopy>();
      return finish_shared_copy(transfer, other, copy.size, write_pieces(copy, transfer));
    }
    case Step::done: return transfer.complete(ErrorClass{static_cast<int>(header.first)});
    default:
      transfer.status.cancelled = transfer.state == State::recalled && transfer.recalled_for == ErrorClass::success;
      return transfer.complete(transfer.recalled_for);
  }
}

const engine::HandlerRegistration kOfferHandler{engine::Kind::offer, on_offer};
const engine::HandlerRegistration kStepHandler{engine::Kind::rendezvous, on_step};

}  // namespace

void offer(Transfer& send, OfferReason reason, const engine::Protocols::Row* way) {
  Offer what{.size = send.buffer.size};
  if (way && what.size >= kShortestStriped && !channels_for_stripes(send).empty()) {
    what.protocol = Protocol::striped;
  } else if (way && way->protocol != Protocol::streamed && way->link->reaches_memory()) {
    send.exposure = way->link->transport.expose(send.buffer);
    send.has_extras = true;
    if (send.exposure) what = {what.size, send.exposure->start, way->protocol};
  }
  offer(send, reason, what);
}

void offer(Transfer& send, OfferReason reason, const Offer& what) {
  Channel& to = *send.channel;
  const Header header = engine::header_of(engine::Kind::offer, reason, token_of(send), send.node.key.context,
                                          send.node.key.source_and_tag);
  send.state = State::offered;
  if (to.send(header, bytes_of(what)) == Sent::failed) return send.complete(ErrorClass::proc_failed);
  to.expect_answer();
}

void accept(Transfer& receive, const Offer& what, std::uint32_t token) {
  receive.notify(Stage::transfer_begun);
  if (what.protocol >= Protocol::staged || receive.buffer.is_on_device())
    return accept_with_device(receive, what, token);
  if (!try_read(receive, what, token)) ask_for_data(receive, token, receive.status.bytes);
}

bool try_get(Transfer& receive, const Buffer& to, const Offer& what, std::uint32_t token) {
  const Sent sent = receive.channel->link()->get(to.part(0, receive.status.bytes), what.place, receive);
  if (sent == Sent::retry || sent == Sent::failed) return false;
  receive.state = State::moving;
  receive.sender_token = token;
  receive.has_extras = true;
  if (sent == Sent::done) receive.complete(ErrorClass::success);
  return true;
}

void recall(Transfer& send) {
  send.state = State::recalled;
  send.channel->send(step_header(Step::recall, token_of(send), send.node.key.context, send.node.key.source_and_tag));
  send.channel->expect_answer();
}

void answer_done(Channel& to, std::uint32_t token, ErrorClass outcome) {
  to.send(step_header(Step::done, token, static_cast<std::uint64_t>(outcome)));
}

void answer_dropped(Channel& to, std::uint32_t token) { to.send(step_header(Step::dropped, token)); }

}  // namespace tutti::p2p
