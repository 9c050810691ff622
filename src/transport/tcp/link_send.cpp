#include <sys/socket.h>

#include <cerrno>

#include "transport/tcp/link.hpp"
#include "transport/tcp/socket.hpp"

namespace tutti::transport::tcp {
namespace {

// Past these, another system call costs little beside the copying.
constexpr std::size_t kMostHeld = 56 << 10;
constexpr std::size_t kMostHeldOfOneMessage = 120 << 10;

}  // namespace

Sent TcpLink::send(const Header& header, const Payload& payload) {
  if (pairing_.phase() != Phase::up || is_blocked_) [[unlikely]]
    return refusal();
  writer_.add_frame(header, payload);
  if (!may_hold(header)) {
    flush();
  } else if (!std::exchange(is_holding_, true)) {
    board_.holding.push_back(this);
    board_.sink.poll_soon();
  }
  return Sent::done;
}

Sent TcpLink::stream(Bytes bytes, Completion& completion) {
  if (pairing_.phase() != Phase::up) [[unlikely]]
    return refusal();
  writer_.add_stream(bytes);
  if (!is_blocked_) flush();
  if (!is_blocked_) return Sent::done;
  stream_completion_ = &completion;
  return Sent::posted;
}

Sent TcpLink::refusal() const {
  // A peer that has finished will never look at the frame, just as if it lay in its shared memory.
  if (pairing_.phase() == Phase::parted) return Sent::done;
  return pairing_.phase() == Phase::broken && loss_.empty() ? Sent::failed : Sent::retry;
}

// The first frame after a poll goes at once, since the program may compute next. Only a burst is coalesced.
bool TcpLink::may_hold(const Header& header) const {
  if (header.flags & Header::kPartial) return writer_.queued() < kMostHeldOfOneMessage;
  return (header.flags & Header::kMayWait) && last_sent_at_ == board_.polls && writer_.queued() < kMostHeld;
}

void TcpLink::send_held_frames() {
  is_holding_ = false;
  if (writer_.queued() > 0 && !is_blocked_) flush();
}

void TcpLink::flush() {
  last_sent_at_ = board_.polls;
  const Writer::Result result = writer_.write(socket_.get());
  is_blocked_ = result == Writer::Result::blocked;
  if (result == Writer::Result::failed) [[unlikely]] {
    // What the peer sent before the error must still be read, so the reading side judges the end.
    writer_.reset();
  }
  if (!is_blocked_ && (is_leaving_ || result == Writer::Result::failed)) [[unlikely]]
    shutdown(socket_.get(), SHUT_WR);
  socket_.watch(is_blocked_ ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

void TcpLink::finish_stream_if_out() {
  if (pairing_.phase() == Phase::up && !is_blocked_) finish_stream(ErrorClass::success);
}

void TcpLink::finish_stream(ErrorClass outcome) {
  if (Completion* completion = std::exchange(stream_completion_, nullptr)) completion->complete(outcome);
}

// Data that is only in our kernel is not safe: once we have exited, any frame from the peer resets the connection.
bool TcpLink::drain() {
  if (pairing_.phase() != Phase::up || !socket_) return true;
  if (is_blocked_) return false;
  if (!writer_.said_goodbye()) {
    writer_.add_goodbye();
    flush();
  }
  return !is_blocked_ && is_acknowledged(socket_.get());
}

void TcpLink::leave() {
  is_leaving_ = true;
  loss_.clear();
  // A stream is cut short only when its peer is lost, and then its memory may be gone.
  if (std::exchange(stream_completion_, nullptr) || pairing_.phase() != Phase::up) return hang_up();
  writer_.add_goodbye();
  flush();
}

}  // namespace tutti::transport::tcp
