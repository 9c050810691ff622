#include "p2p/eager.hpp"

#include "engine/failure.hpp"
#include "p2p/device_transfer.hpp"
#include "p2p/inspect.hpp"
#include "p2p/rendezvous.hpp"

namespace tutti::p2p {
namespace {

using engine::Arrival;
using engine::Channel;
using engine::Lane;
using engine::Sent;

[[gnu::noinline]] void keep_early(Lane& lane, Arrival& arrival, Key key, std::uint32_t token) {
  auto* early = new (lane) Early{lane, arrival.channel, key, {.size = arrival.size()}, token};
  add_early(*early);
  if (early->hold_in_place(arrival)) return;
  if (arrival.land(early->hold_data(), *early)) early->complete(ErrorClass::success);
}

// Short messages come in bursts. Those that follow in the sender's ring go to their receives with much less ado.
[[gnu::noinline, gnu::flatten]] void take_burst(PostedReceives<Transfer>& posted, Channel& from) {
  Transfer* receive = nullptr;
  const auto match = [&](const engine::Header& header, Count size) -> const Buffer* {
    // Out of turn, each match in a deep queue would wait for a receive that has left the cache.
    if (const engine::Header* later = posted.has_hashed() ? from.later_header() : nullptr) [[unlikely]]
      posted.prefetch_match({later->first, later->second});
    const Key key{header.first, header.second};
    receive = EagerForm{header.detail} == EagerForm::plain ? posted.match(key) : nullptr;
    if (!receive) return nullptr;
    receive->match(from, key, size);
    return &receive->buffer;
  };
  while (from.take_eager(false, match)) receive->complete(ErrorClass::success);
}

void on_eager(Lane& lane, Arrival& arrival) {
  const engine::Header& header = arrival.header;
  Channel& from = arrival.channel;
  const Key key{header.first, header.second};
  const std::uint32_t token = EagerForm{header.detail} == EagerForm::synchronous ? arrival.take<std::uint32_t>() : 0;

  Transfer* receive = station_of(lane).posted.match(key);
  if (!receive) [[unlikely]]
    return keep_early(lane, arrival, key, token);
  if (token != 0) [[unlikely]]
    answer_done(from, token, ErrorClass::success);
  receive->match(from, key, arrival.size());
  from.return_credit(arrival.size());
  PostedReceives<Transfer>& posted = station_of(lane).posted;
  if (arrival.land(receive->buffer, *receive)) {
    receive->complete(ErrorClass::success);
    if (!posted.empty()) take_burst(posted, from);
  }
  lane.is_sated = posted.empty();
}

const engine::HandlerRegistration kEagerHandler{engine::Kind::eager, on_eager};

// The receiver's answer completes it, so it must go whole and at once.
bool try_send_synchronous(Transfer& send) {
  Channel& to = *send.channel;
  const std::uint32_t token = token_of(send);
  if (!to.try_send_eager(eager_header(send.node.key, EagerForm::synchronous), bytes_of(token), send.buffer))
    return false;
  send.state = Transfer::State::offered;
  to.expect_answer();
  return true;
}

bool is_programs(const Transfer& transfer) {
  return Context::from_bits(transfer.node.key.context).traffic() == Context::Traffic::user;
}

bool tools_withhold_buffering() {
  return engine::is_observed(engine::kSendsAreSynchronous) ||
         (engine::is_observed(engine::kChoicesAreSteered) && engine::observer.load()->withholds_buffering());
}

[[gnu::cold]] void steer_wildcard(Transfer& receive) {
  Key& key = receive.node.key;
  const std::vector<int> senders = list_senders(receive.lane, Key::of(key.context, kAnySource, key.tag()));
  key = Key::of(key.context, engine::observer.load()->choose_source(receive, key.tag(), senders), key.tag());
}

bool is_revoked(const Transfer& transfer) {
  return transfer.comm->revoked.load(std::memory_order_relaxed) &&
         Context::from_bits(transfer.node.key.context).traffic() != Context::Traffic::service;
}

}  // namespace

void launch_send(Transfer& send) {
  Channel& to = send.lane.channel(send.comm->peers->peer(send.rank));
  send.channel = &to;
  send.notify(Stage::posted);
  if (is_revoked(send)) return send.complete(ErrorClass::revoked);

  const bool is_withheld = send.mode == Mode::standard && is_programs(send) && tools_withhold_buffering();
  const engine::Protocols::Row& way = to.protocols().choose(send.buffer);
  if (send.buffer.is_on_device() && !is_eager(way.protocol)) return offer_from_device(send, way.protocol);
  if (send.buffer.is_on_device() && !stage_whole(send)) return;
  if (!is_eager(way.protocol)) return offer(send, OfferReason::size, &way);
  if (send.mode == Mode::synchronous || is_withheld) {
    if (!try_send_synchronous(send)) offer(send, OfferReason::mode);
    return;
  }
  if (!to.has_credit(send.buffer.size)) return offer(send, OfferReason::credit);
  send.state = Transfer::State::moving;
  complete_unless_posted(send, to.send_eager(eager_header(send.node.key, EagerForm::plain), send.buffer, send));
}

bool settle_before_posting(Transfer& receive) {
  Station& station = station_of(receive.lane);
  receive.notify(Stage::posted);
  if (is_revoked(receive)) [[unlikely]] {
    receive.complete(ErrorClass::revoked);
    return true;
  }
  if (receive.rank == kAnySource && engine::is_observed(engine::kChoicesAreSteered) && is_programs(receive))
      [[unlikely]]
    steer_wildcard(receive);
  if (Early* early = station.early.find(receive.node.key)) {
    station.early.remove(*early);
    receive.match(early->from, early->key, early->offer.size);
    early->deliver(receive);
    return true;
  }
  const bool sender_is_lost = engine::lost_peer_count.load(std::memory_order_relaxed) != 0 &&
                              receive.rank != kAnySource &&
                              receive.lane.channel(receive.comm->peers->peer(receive.rank)).is_lost();
  if (sender_is_lost) receive.complete(ErrorClass::proc_failed);
  return sender_is_lost;
}

}  // namespace tutti::p2p
