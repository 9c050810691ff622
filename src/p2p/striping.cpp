#include "p2p/striping.hpp"

#include <list>

#include "engine/lane.hpp"

namespace tutti::p2p {
namespace {

// Header::word is the addressee's token, and `first` the other side's. The prefix is a Stripe.
enum class StripeStep { ask, ask_for_frames, place, data };

struct Stripe {
  Count offset;
  Count size;
  transport::RemoteAddress place;
};

engine::Header stripe_header(StripeStep step, std::uint32_t to, std::uint64_t from) {
  return engine::header_of(engine::Kind::stripe, step, to, from);
}

}  // namespace

struct Stripes final : engine::Completion {
  explicit Stripes(Transfer& of) : transfer{of} {}

  // The sender learns of the end from its receiver.
  void complete(ErrorClass outcome) override {
    if (outcome != ErrorClass::success) worst = outcome;
    if (!transfer.is_send && --left == 0) transfer.complete(worst);
  }

  Transfer& transfer;
  std::size_t left = 0;
  ErrorClass worst = ErrorClass::success;
  std::list<std::unique_ptr<transport::Exposure>> exposures;
};

namespace {

void serve_stripe(Transfer& send, engine::Channel& channel, const engine::Header& header, Stripe stripe) {
  if (!send.stripes) {
    send.stripes = std::make_shared<Stripes>(send);
    send.has_extras = true;
    send.notify(Stage::transfer_begun);
  }
  const Buffer part = send.buffer.part(stripe.offset, stripe.size);
  const auto receiver = static_cast<std::uint32_t>(header.first);
  transport::Link* const link = channel.link();
  auto exposure = StripeStep{header.detail} == StripeStep::ask && link && link->reaches_memory()
                      ? link->transport.expose(part)
                      : nullptr;
  if (!exposure)
    return void(channel.send(stripe_header(StripeStep::data, receiver, header.word), bytes_of(stripe), part,
                             send.stripes.get()));
  stripe.place = send.stripes->exposures.emplace_back(std::move(exposure))->start;
  channel.send(stripe_header(StripeStep::place, receiver, header.word), bytes_of(stripe));
}

void on_stripe(engine::Lane& /*lane*/, engine::Arrival& arrival) {
  const engine::Header& header = arrival.header;
  Transfer& transfer = transfer_of(header.word);
  const auto stripe = arrival.take<Stripe>();
  if (transfer.is_send) return serve_stripe(transfer, arrival.channel, header, stripe);

  const Buffer part = transfer.buffer.part(stripe.offset, stripe.size);
  if (StripeStep{header.detail} == StripeStep::data) {
    if (arrival.land(part, *transfer.stripes)) transfer.stripes->complete(ErrorClass::success);
    return;
  }
  const engine::Sent sent = arrival.channel.link()->get(part, stripe.place, *transfer.stripes);
  if (sent == engine::Sent::done) return transfer.stripes->complete(ErrorClass::success);
  if (sent != engine::Sent::posted)
    arrival.channel.send(stripe_header(StripeStep::ask_for_frames, transfer.sender_token, header.word),
                         bytes_of(stripe));
}

const engine::HandlerRegistration kStripeHandler{engine::Kind::stripe, on_stripe};

}  // namespace

std::vector<engine::Channel*> channels_for_stripes(const Transfer& transfer) {
  if (!transfer.buffer.is_plain() || !transfer.channel->link()) return {};
  std::vector<engine::Channel*> channels = transfer.lane.rails_beside(*transfer.channel);
  if (!channels.empty()) channels.push_back(transfer.channel);
  return channels;
}

bool try_fetch_stripes(Transfer& receive, std::uint32_t token) {
  const std::vector<engine::Channel*> channels = channels_for_stripes(receive);
  if (channels.empty()) return false;
  receive.state = Transfer::State::accepted;
  receive.sender_token = token;
  receive.has_extras = true;
  receive.stripes = std::make_shared<Stripes>(receive);
  receive.stripes->left = channels.size();
  const Count size = receive.status.bytes;
  const Count each = round_up(size / std::ssize(channels) + 1, 4096);
  for (Count offset = 0; engine::Channel * channel : channels) {
    const Stripe stripe{offset, std::min(each, size - offset)};
    const StripeStep step =
        stripe.size > 0 && channel->link()->reaches_memory() ? StripeStep::ask : StripeStep::ask_for_frames;
    channel->send(stripe_header(step, token, token_of(receive)), bytes_of(stripe));
    offset += stripe.size;
  }
  return true;
}

}  // namespace tutti::p2p
