#include "p2p/device_transfer.hpp"

#include "datatype/on_device.hpp"
#include "engine/channel.hpp"
#include "engine/peers.hpp"
#include "p2p/device_sharing.hpp"
#include "p2p/rendezvous.hpp"

namespace tutti::p2p {

struct DeviceState {
  Buffer packed_buffer() const { return Buffer::of(packed.data(), own.size, own.kind); }

  Transfer* transfer;  // null once it has ended
  Buffer own;          // the program's
  std::unique_ptr<std::byte[]> whole;
  device::Gpu::Block packed;
  ErrorClass outcome = ErrorClass::success;
  // Of a receive in pieces.
  Count asked = 0;
  Count landed = 0;
};

namespace {

using datatype::Bounce;
using engine::Arrival;
using engine::Header;

// Or as much as the link sends before the receive is there, if that is more.
constexpr Count kLongestWhole = 128 << 10;
// One is staged while another travels and a third goes to the receiver's device.
constexpr Count kPiecesAtOnce = 3;

DeviceState& state_of(Transfer& transfer) {
  if (transfer.on_device) return *transfer.on_device;
  transfer.on_device = std::make_shared<DeviceState>(DeviceState{&transfer, transfer.buffer});
  transfer.has_extras = true;
  return *transfer.on_device;
}

// A driver's failure ends the transfer and not the poll that met it.
template <class Action>
bool attempt(DeviceState& state, Action action) {
  try {
    action();
    return true;
  } catch (Error& error) {
    state.outcome = error.kind;
    state.transfer->device_failure = std::make_unique<std::string>(std::move(error.detail));
    return false;
  }
}

void put_on_host(Transfer& transfer, Count size) {
  DeviceState& state = state_of(transfer);
  state.whole.reset(new std::byte[size]);
  transfer.buffer = Buffer::of(state.whole.get(), size);
}

void ask_for_pieces(DeviceState& state) {
  Transfer& receive = *state.transfer;
  if (state.landed == receive.status.bytes) return receive.complete(ErrorClass::success);
  while (state.asked < std::min(receive.status.bytes, state.landed + kPiecesAtOnce * Bounce::kSize)) {
    const Count size = std::min(Bounce::kSize, receive.status.bytes - state.asked);
    const Header header = engine::header_of(engine::Kind::device, DeviceStep::send_piece, receive.sender_token,
                                            token_of(receive), state.asked);
    state.asked += size;
    if (receive.channel->send(header, bytes_of(size)) == engine::Sent::failed)
      return receive.complete(ErrorClass::proc_failed);
  }
  receive.channel->expect_answer();
}

// Holds a piece while the channel moves it, and frees itself.
struct HeldPiece : engine::Completion {
  HeldPiece(DeviceState& state, const Buffer& part) : on_host{part} {
    const auto take_stage = [&] { on_host = stage.emplace(datatype::gpu_of(part)).buffer(part.size); };
    if (part.is_on_device() && !attempt(state, take_stage)) on_host = {};
  }
  virtual ~HeldPiece() = default;
  void complete(ErrorClass /*outcome*/) override { delete this; }

  std::optional<Bounce> stage;
  Buffer on_host;
};

struct ArrivingPiece final : HeldPiece {
  ArrivingPiece(std::shared_ptr<DeviceState> of, const Buffer& to)
      : HeldPiece{*of, to}, state{std::move(of)}, part{to} {}
  void complete(ErrorClass outcome) override {
    const std::unique_ptr<ArrivingPiece> self{this};
    if (!state->transfer) return;
    if (outcome != ErrorClass::success) return state->transfer->complete(outcome);
    if (state->outcome == ErrorClass::success) attempt(*state, [this] { copy(on_host, part); });
    state->landed += part.size;
    ask_for_pieces(*state);
  }

  std::shared_ptr<DeviceState> state;
  Buffer part;
};

void send_piece(Transfer& send, std::uint32_t token, Count offset, Count size) {
  DeviceState& state = state_of(send);
  if (offset == 0) send.notify(engine::Stage::transfer_begun);
  send.state = Transfer::State::accepted;
  const Buffer part = send.buffer.part(offset, size);
  auto piece = std::make_unique<HeldPiece>(state, part);
  const bool is_ready = state.outcome == ErrorClass::success && attempt(state, [&] { copy(part, piece->on_host); });
  const Header header = engine::header_of(engine::Kind::device, is_ready ? DeviceStep::piece : DeviceStep::failed_piece,
                                          token, 0, offset);
  if (send.channel->send(header, {}, is_ready ? piece->on_host : Buffer{}, piece.get()) == engine::Sent::posted)
    static_cast<void>(piece.release());
}

void on_device_step(engine::Lane& /*lane*/, Arrival& arrival) {
  const Header& header = arrival.header;
  const DeviceStep step{header.detail};
  if (step == DeviceStep::share || step == DeviceStep::forget) return note_sharing(arrival);
  Transfer& transfer = transfer_of(header.word);
  const auto offset = static_cast<Count>(header.second);
  if (step == DeviceStep::send_piece)
    return send_piece(transfer, static_cast<std::uint32_t>(header.first), offset, arrival.take<Count>());
  if (step == DeviceStep::failed_piece) {
    attempt(*transfer.on_device,
            [&] { fail(ErrorClass::other, "The GPU of rank {}, the sender, has failed.", transfer.status.source); });
  }
  auto* const piece =
      new ArrivingPiece{transfer.on_device, transfer.buffer.part(0, transfer.status.bytes).part(offset, Bounce::kSize)};
  if (arrival.land(piece->on_host, *piece)) piece->complete(ErrorClass::success);
}

const engine::HandlerRegistration kDeviceHandler{engine::Kind::device, on_device_step};

// What cannot be shared as it lies is first copied to memory of ours on the same device.
template <class Lend>
auto lend_or_pack(DeviceState& state, Lend lend) {
  constexpr Count kLongestPacked = 256 << 20;
  const Buffer& data = state.own;
  device::Gpu& gpu = datatype::gpu_of(data);
  decltype(lend(data)) lent{};
  if (data.is_contiguous() && (lent = lend(data))) {
    device::Gpu::Work{gpu}.finish();
    return lent;
  }
  if (data.size <= kLongestPacked) state.packed = gpu.device_block(data.size);
  if (state.packed.data()) lent = lend(state.packed_buffer());
  if (!lent) state.packed = {};
  if (lent && state.transfer->is_send) copy(data, state.packed_buffer());
  return lent;
}

std::optional<transport::RemoteAddress> expose(DeviceState& state, engine::Protocol protocol) {
  Transfer& send = *state.transfer;
  if (protocol == engine::Protocol::between_devices) {
    return lend_or_pack(
        state, [&](const Buffer& data) { return share(datatype::gpu_of(data), data.data, send.lane, *send.channel); });
  }
  transport::Link* const link = send.channel->link();
  if (!link->reaches_memory()) return std::nullopt;
  send.exposure = lend_or_pack(state, [&](const Buffer& data) { return link->transport.expose(data); });
  return send.exposure ? std::optional{send.exposure->start} : std::nullopt;
}

// Where the card can put the message, if anywhere.
std::optional<Buffer> room_for_card(DeviceState& state, const Offer& what) {
  Transfer& receive = *state.transfer;
  transport::Link* const link = receive.channel->link();
  const bool is_exposed = what.protocol == engine::Protocol::by_card || what.protocol == engine::Protocol::fetched;
  if (!is_exposed || !link || !link->reaches_memory()) return std::nullopt;
  if (receive.buffer.is_plain()) return receive.buffer;
  if (!receive.buffer.is_on_device() || !link->traits.reaches_devices) return std::nullopt;
  // Only memory that can be registered can be exposed, and the get then finds its registration.
  receive.exposure = lend_or_pack(state, [&](const Buffer& room) { return link->transport.expose(room); });
  if (!receive.exposure) return std::nullopt;
  return state.packed.data() ? state.packed_buffer() : receive.buffer;
}

bool copy_from_device(Transfer& receive, const Offer& what, std::uint32_t token) {
  const Buffer& to = receive.buffer;
  if (receive.channel->peer == engine::self()) return copy(transfer_of(token).buffer, to), true;
  if (what.protocol != engine::Protocol::between_devices || !to.is_on_device()) return false;
  const std::byte* const from = reach_shared(datatype::gpu_of(to), receive.channel->peer, what.place);
  if (from) copy(Buffer::of(from, what.size, to.kind), to);
  return from != nullptr;
}

}  // namespace

bool stage_whole(Transfer& send) {
  put_on_host(send, send.buffer.size);
  if (attempt(*send.on_device, [&] { copy(send.on_device->own, send.buffer); })) return true;
  send.complete(ErrorClass::success);
  return false;
}

void stage_if_short(Transfer& receive) {
  const transport::Link* const link = receive.channel->link();
  if (receive.message_size <= std::max(kLongestWhole, link ? link->traits.eager_limit : 0))
    put_on_host(receive, receive.status.bytes);
}

void offer_from_device(Transfer& send, engine::Protocol protocol) {
  DeviceState& state = state_of(send);
  Offer what{.size = send.buffer.size, .protocol = engine::Protocol::staged};
  const auto try_sharing = [&] {
    if (const auto place = expose(state, protocol)) what = {what.size, *place, protocol};
  };
  const bool may_share = protocol != engine::Protocol::staged && send.channel->peer != engine::self();
  if (may_share && !attempt(state, try_sharing)) return send.complete(ErrorClass::success);
  offer(send, OfferReason::size, what);
}

void accept_with_device(Transfer& receive, const Offer& what, std::uint32_t token) {
  DeviceState& state = state_of(receive);
  receive.sender_token = token;
  receive.state = Transfer::State::accepted;
  bool is_copied = false;
  std::optional<Buffer> room;
  if (!attempt(state,
               [&] {
                 if (!(is_copied = copy_from_device(receive, what, token))) room = room_for_card(state, what);
               }) ||
      is_copied)
    return receive.complete(ErrorClass::success);
  if (room && try_get(receive, *room, what, token)) return;
  state.packed = {};
  ask_for_pieces(state);
}

ErrorClass end_device_transfer(Transfer& transfer, ErrorClass outcome) {
  const std::shared_ptr<DeviceState> state = std::move(transfer.on_device);
  if ((state->whole || state->packed.data()) && !transfer.is_send && outcome == ErrorClass::success &&
      state->outcome == outcome)
    attempt(*state, [&] {
      copy(state->whole ? transfer.buffer : state->packed_buffer().part(0, transfer.status.bytes), state->own);
    });
  if (outcome == ErrorClass::other && state->outcome == ErrorClass::success)
    transfer.device_failure = std::make_unique<std::string>("The receiver's GPU has failed.");
  state->transfer = nullptr;
  transfer.buffer = state->own;
  return outcome == ErrorClass::success ? state->outcome : outcome;
}

}  // namespace tutti::p2p
