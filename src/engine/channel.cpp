#include "engine/channel.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/failure.hpp"
#include "engine/lane.hpp"

namespace tutti::engine {
namespace {

using transport::Payload;

// Gathers a long message on the heap, and frees itself.
class Collector final : public Completion {
 public:
  Collector(Count size, std::function<void(Bytes)> use)
      : memory_{new std::byte[size]}, use_{std::move(use)}, size_{static_cast<std::size_t>(size)} {}

  void complete(ErrorClass outcome) override {
    if (outcome == ErrorClass::success) use_(bytes());
    delete this;
  }

  MutableBytes bytes() const { return {memory_.get(), size_}; }

 private:
  std::unique_ptr<std::byte[]> memory_;
  std::function<void(Bytes)> use_;
  std::size_t size_;
};

constinit std::array<Handler, static_cast<std::size_t>(Kind::end)> handlers{};

}  // namespace

HandlerRegistration::HandlerRegistration(Kind kind, Handler handler) {
  handlers[static_cast<std::size_t>(kind)] = handler;
}

HeldBytes Arrival::hold() {
  const transport::shm::QueueReader* ring = channel.link_ ? channel.link_->ring_from_peer : nullptr;
  const auto parcel = ring && is_whole() ? ring->parcels().set_aside() : transport::shm::Parcel::none;
  if (parcel == transport::shm::Parcel::none) return {};
  return {here_.data(), {&ring->parcels(), parcel}};
}

bool Arrival::land_slowly(const Buffer& to, Completion& completion) {
  channel.landing_ = {.to = to, .size = size_};
  channel.place(here_);
  channel.landing_.completion = &completion;
  return false;
}

void Arrival::collect(std::function<void(Bytes)> use) {
  if (is_whole()) return use(here_);
  auto* collector = new Collector{size_, std::move(use)};
  land_slowly(Buffer::of(collector->bytes()), *collector);
}

Sent Channel::send_slowly(const Header& header, Bytes prefix, const Buffer& body, Completion* completion) {
  if (!link_ && !lost_) lane_.connect(*this);
  if (lost_) return Sent::failed;
  count_sent(body.size);

  Outgoing message{.header = header, .body = body, .completion = completion};
  if (link_ && backlog_.empty()) {
    const Sent sent = push(message, prefix);
    if (sent == Sent::done || sent == Sent::failed) return sent;
  }
  message.prefix.assign(prefix.begin(), prefix.end());
  if (!completion) {
    message.copy.resize(body.size);
    copy(body, Buffer::of(message.copy));
    message.body = Buffer::of(message.copy);
  }
  backlog_.push_back(std::move(message));
  direct_limit_ = 0;
  if (!std::exchange(queued_for_flush_, true)) lane_.flush_later(*this);
  return Sent::posted;
}

// Sends as much of the message as the link takes.
Sent Channel::push(Outgoing& message, Bytes prefix) {
  const Buffer& body = message.body;
  const std::size_t max_frame = frame_size_for(link_->traits, body.size);
  const bool streams = link_->traits.streams && body.is_plain() && message.completion;

  if (message.offset < 0) {
    if (const Payload whole{prefix, body}; whole.size() <= max_frame) return link_->send(message.header, whole);
    // The first frame of a long message has no body, so the receiver can match while the rest is on its way.
    std::array<std::byte, sizeof(Count) + kMaxPrefix> opening;
    const Count total = static_cast<Count>(prefix.size()) + body.size;
    std::memcpy(opening.data(), &total, sizeof total);
    std::copy(prefix.begin(), prefix.end(), opening.begin() + sizeof total);
    Header header = message.header;
    header.flags |= Header::kPartial;
    const Sent sent = link_->send(header, {.prefix = {opening.data(), sizeof total + prefix.size()}});
    if (sent != Sent::done) return sent;
    message.offset = 0;
  }

  if (streams) {
    const Sent sent = link_->stream({body.data, static_cast<std::size_t>(body.size)}, *this);
    message.streaming = sent == Sent::posted;
    return sent;
  }
  while (message.offset < body.size) {
    const Buffer part = body.part(message.offset, static_cast<Count>(max_frame));
    const Count end = message.offset + part.size;
    const Header header{.flags = end < body.size ? Header::kPartial : std::uint8_t{0}};
    const Sent sent = link_->send(header, {.body = part});
    if (sent != Sent::done) return sent;
    message.offset = end;
  }
  return Sent::done;
}

bool Channel::flush() {
  bool worked = false;
  while (link_ && !backlog_.empty() && !backlog_.front().streaming) {
    Outgoing& message = backlog_.front();
    const Count before = message.offset;
    const Sent sent = push(message, message.prefix);
    if (sent == Sent::retry) return worked || message.offset != before;
    if (sent != Sent::posted) complete(sent == Sent::done ? ErrorClass::success : ErrorClass::proc_failed);
    worked = true;
  }
  return worked;
}

// The first message of the backlog is out.
void Channel::complete(ErrorClass outcome) {
  if (backlog_.empty()) return;  // the peer's loss has failed it already
  Completion* completion = backlog_.front().completion;
  backlog_.pop_front();
  update_direct_limit();
  if (completion) completion->complete(outcome);
}

void Channel::expect_answer() {
  if (!std::exchange(answer_expected_, true)) lane_.to_nudge_.push_back(this);
  if (!answers_are_due.load(std::memory_order_relaxed)) answers_are_due.store(true, std::memory_order_relaxed);
}

void Channel::receive(const Header& header, Bytes payload) {
  if (lost_) [[unlikely]]
    return;
  traffic_.bytes_received += std::ssize(payload);
  if (header.kind == Header::kContinuation || (header.flags & Header::kPartial) != 0) [[unlikely]]
    return receive_part(header, payload);
  ++traffic_.messages_received;
  Arrival arrival{*this, peer, header, payload, std::ssize(payload)};
  dispatch(arrival);
}

inline void Channel::dispatch(Arrival& arrival) {
  const std::uint8_t kind = arrival.header.kind;
  if (Kind{kind} == Kind::eager || Kind{kind} == Kind::credit) credit_.spent -= arrival.header.word;
  if (kind < handlers.size() && handlers[kind]) [[likely]]
    return handlers[kind](lane_, arrival);
  if (Kind{kind} != Kind::credit)
    lose_peer(peer, "It sent a message of an unknown kind. Use one version of Tutti on every host.");
}

void Channel::receive_part(const Header& header, Bytes payload) {
  if (header.kind == Header::kContinuation) {
    if (payload.empty() || landing_.offset == landing_.size) return;
    place(payload);
  } else {
    Arrival arrival{*this, peer, header, payload, 0};
    arrival.size_ = arrival.take<Count>();
    landing_ = {.offset = static_cast<Count>(arrival.here_.size()), .size = arrival.size_};
    dispatch(arrival);
  }
  if (landing_.offset < landing_.size) return;
  ++traffic_.messages_received;
  if (Completion* completion = std::exchange(landing_, {}).completion) completion->complete(ErrorClass::success);
}

void Channel::place(Bytes bytes) {
  const Buffer to = landing_.to.part(landing_.offset);
  if (!to.is_plain() || bytes.data() != to.data) copy(Buffer::of(bytes, MemoryKind::shared), to);
  landing_.offset += std::ssize(bytes);
}

MutableBytes Channel::landing_target() const {
  const Count room = std::min(landing_.size, landing_.to.size) - landing_.offset;
  if (room <= 0 || !landing_.to.is_plain()) return {};
  return {landing_.to.data + landing_.offset, static_cast<std::size_t>(room)};
}

void Channel::attach(transport::Link* link) {
  link_ = link;
  protocols_ = Protocols{link};
  update_direct_limit();
}

void Channel::update_direct_limit() {
  direct_limit_ = link_ && backlog_.empty() ? frame_size_for(link_->traits, 0) + 1 : 0;
}

void Channel::lose() {
  lost_ = true;
  attach(nullptr);
  while (!backlog_.empty()) complete(ErrorClass::proc_failed);
  if (Completion* completion = std::exchange(landing_, {}).completion) completion->complete(ErrorClass::proc_failed);
}

}  // namespace tutti::engine
