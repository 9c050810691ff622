#include "transport/ofi/link.hpp"

#include <rdma/fi_errno.h>

#include <algorithm>

#include "os/random.hpp"

namespace tutti::transport::ofi {
namespace {

Link::Traits traits_for(const Fabric& fabric) {
  return {.max_frame = Slot::kSize - sizeof(FrameStart),
          .eager_limit = 32 << 10,
          .in_frames = {3000, 0.2},
          .by_get = Cost{6000, 0.08},
          .reaches_devices = fabric.reaches_devices()};
}

constexpr std::size_t kLongestInjected = 512;

}  // namespace

OfiLink::OfiLink(Switchboard& board, PeerId peer, std::uint32_t index)
    : Link{board.transport, traits_for(board.site.fabric)},
      board_{board},
      peer_{peer},
      own_ticket_{os::random_value<std::uint64_t>(), index} {}

Envelope OfiLink::envelope(Type type) const {
  return {peers_ticket_->password, type, static_cast<std::uint32_t>(peers_ticket_->link), sent_};
}

Sent OfiLink::send(const Header& header, const Payload& payload) {
  if (!is_up() || is_lost_) [[unlikely]]
    return refusal();
  const FrameStart start{envelope(Type::frame), header};
  const std::size_t size = sizeof start + payload.size();
  const auto write_to = [&](std::byte* buffer) {
    std::memcpy(buffer, &start, sizeof start);
    payload.copy_to(buffer + sizeof start);
  };

  Port& port = *board_.port;
  long result = -FI_EAGAIN;
  if (size <= std::min(port.inject_limit(), kLongestInjected)) {
    std::array<std::byte, kLongestInjected> message;
    write_to(message.data());
    result = port.inject({message.data(), size}, address_);
  } else if (Slot* slot = slots_out_ < kMostSlotsOut ? port.take_slot(*this) : nullptr) {
    write_to(slot->buffer);
    result = port.send(*slot, size, address_);
    result == 0 ? void(++slots_out_) : port.release(*slot);
  }
  if (result != 0) [[unlikely]]
    return judge(result);
  ++sent_;
  board_.has_sent = true;
  has_left_ = false;
  return Sent::done;
}

Sent OfiLink::refusal() {
  if (is_lost_) return Sent::failed;
  board_.was_refused = true;
  return Sent::retry;
}

// Of a frame that the provider did not take.
Sent OfiLink::judge(long result) {
  // A peer that has finished, and answers no more, will never look at it.
  if (is_excused() && silent_ticks_ > board_.site.patience.grace && awaits_answer_) return Sent::done;
  if (result != -FI_EAGAIN)
    suspect(fmt::format("libfabric cannot send to it: {}.", error_text(result)), board_.site.patience.grace);
  if (!awaits_answer_) ask();
  return refusal();
}

long OfiLink::send_from_slot(Bytes message, fi_addr_t to, std::uint64_t flags) {
  Slot* slot = board_.port->take_slot(*this);
  if (!slot) return -FI_EAGAIN;
  std::memcpy(slot->buffer, message.data(), message.size());
  const long result = board_.port->send(*slot, message.size(), to, flags);
  result == 0 ? void(++slots_out_) : board_.port->release(*slot);
  return result;
}

void OfiLink::on_done(Slot& slot, int error, std::size_t /*size*/) {
  --slots_out_;
  Envelope sent{};
  std::memcpy(&sent, slot.buffer, sizeof sent);
  board_.port->release(slot);
  // A call or a question that failed is repeated in time, but a frame is gone.
  if (error == 0 || sent.type != Type::frame || is_excused()) return;
  suspect(fmt::format("A message to it failed: {}. It has most likely died.", error_text(error)),
          board_.site.patience.grace);
}

void OfiLink::on_frame(std::uint32_t sequence, Bytes message) {
  silent_ticks_ = 0;
  if (sequence != received_) [[unlikely]] {
    early_frames_.try_emplace(sequence, message.begin(), message.end());
    return;
  }
  deliver(message);
  while (!early_frames_.empty()) {
    const auto next = early_frames_.extract(received_);
    if (!next) break;
    deliver(next.mapped());
  }
  if (answer_at_) [[unlikely]]
    owe();
}

void OfiLink::deliver(Bytes message) {
  FrameStart start{};
  std::memcpy(&start, message.data(), sizeof start);
  ++received_;
  board_.sink.on_frame(peer_, start.header, message.subspan(sizeof start));
}

Sent OfiLink::get(const Buffer& to, RemoteAddress from, Completion& completion) {
  return start(RemoteCopy::Get{to}, from, completion);
}

Sent OfiLink::put(Bytes from, RemoteAddress to, Completion& completion) {
  return start(RemoteCopy::Put{from}, to, completion);
}

Sent OfiLink::start(RemoteCopy::Request request, RemoteAddress at, Completion& completion) {
  if (!is_up() || is_lost_ || transfers_.size() >= kMostSlotsOut) return refusal();
  has_left_ = false;
  const RemoteCopy::Route route{board_.site.fabric, board_.site.cache, *board_.port, address_};
  RemoteCopy& transfer =
      transfers_.emplace_back(static_cast<RemoteCopy::Owner&>(*this), route, request, at, completion);
  if (transfer.is_finished()) {
    transfers_.pop_back();
    return Sent::done;
  }
  if (!transfer.post()) owe();
  return Sent::posted;
}

void OfiLink::on_piece_done(RemoteCopy& transfer, int error) {
  if (error != 0) {
    // Either the address was bad or the peer is gone. Most providers close the connection in both cases.
    if (!transfer.completion) return;
    return suspect(fmt::format("A transfer to or from its memory failed: {}.", error_text(error)),
                   board_.site.patience.grace);
  }
  silent_ticks_ = 0;
  Completion* completion = transfer.completion;
  if (completion && !transfer.is_finished()) return transfer.post() ? void() : owe();
  transfers_.erase(
      std::find_if(transfers_.begin(), transfers_.end(), [&](auto& other) { return &other == &transfer; }));
  if (completion) completion->complete(ErrorClass::success);
}

}  // namespace tutti::transport::ofi
