#include "transport/tcp/link.hpp"

#include <sys/socket.h>

#include <cerrno>

#include "transport/tcp/socket.hpp"

namespace tutti::transport::tcp {
namespace {

constexpr Link::Traits kTraits{.max_frame = kMaxFrame, .eager_limit = 256 << 10, .streams = true};

// A first look is short, so that most of a long message can go straight to its buffer.
constexpr std::size_t kFirstLook = 4 << 10;

}  // namespace

TcpLink::TcpLink(Switchboard& board, PeerId peer, ProcessId id)
    : Link{board.transport, kTraits},
      board_{board},
      peer_{peer},
      pairing_{board.site.self, id},
      socket_{board.poller, *this},
      reader_{board.sink, peer},
      writer_{board.spare_outbox} {}

TcpLink::~TcpLink() { std::erase(board_.holding, this); }

void TcpLink::dial(const Contact& contact) {
  if (!pairing_.on_wanted()) return;
  board_.poller.wake_within(kTick);
  try {
    dialer_ = std::make_unique<Dialer>(board_.site, board_.poller, static_cast<Owner&>(*this), contact, board_.lane);
    dialer_->start_next_call();
  } catch (const Error& error) {
    break_off(error.detail, 0);
  }
}

void TcpLink::on_reached(os::Descriptor socket) {
  pairing_.on_reached();
  adopt(std::move(socket));
}

void TcpLink::adopt(os::Descriptor socket) {
  const Ip ip = peer_ip(socket.get());
  board_.site.remember(ip);
  if (ip.is_loopback()) stop_pacing(socket.get());
  tune(socket.get(), board_.site.patience.silence * kTick);
  socket_.adopt(std::move(socket), EPOLLIN);
}

void TcpLink::hear_verdict() {
  Verdict verdict{};
  std::size_t received = 0;
  if (receive_whole(socket_.get(), verdict, received) == Received::not_yet) return;
  if (verdict == Verdict::accepted) {
    pairing_.on_accepted();
    return come_up();
  }
  pairing_.on_declined();
  socket_.close();
  dialer_->resume();
  board_.poller.wake_within(kTick);
}

void TcpLink::consider(os::Descriptor offer) {
  const bool had_parted = pairing_.phase() == Phase::parted;
  const Verdict verdict = pairing_.on_offer() ? Verdict::accepted : Verdict::declined;
  send_whole(offer.get(), bytes_of(verdict));
  if (verdict == Verdict::declined) return;
  came_back_ = had_parted;
  adopt(std::move(offer));
  come_up();
}

void TcpLink::come_up() {
  dialer_.reset();
  reader_.reset();
}

void TcpLink::on_ready(std::uint32_t events) {
  if (pairing_.phase() == Phase::offered) return hear_verdict();
  if (events != EPOLLOUT) receive();
  if ((events & EPOLLOUT) && is_blocked_) {
    flush();
    finish_stream_if_out();
  }
}

// False if the socket had nothing.
bool TcpLink::receive() {
  std::size_t look = kFirstLook;
  bool target_is_protected = false;  // then a copy runs the program's handler, where the kernel gives up
  // Bounded, so that one busy peer cannot keep the others, or the program, waiting.
  for (int reads = 0; reads < 8 && socket_; ++reads) {
    const MutableBytes target = target_is_protected ? MutableBytes{} : reader_.target();
    if (!target.empty()) look = kFirstLook;
    std::array pieces{iovec{target.data(), target.size()}, iovec{board_.inbox.get(), look}};
    msghdr message{.msg_iov = pieces.data(), .msg_iovlen = pieces.size()};
    const ssize_t result =
        target.empty() ? recv(socket_.get(), board_.inbox.get(), look, 0) : recvmsg(socket_.get(), &message, 0);
    if (result < 0 && errno == EAGAIN) {
      if (reads == 0) return false;
      break;
    }
    if (result < 0 && errno == EFAULT && !std::exchange(target_is_protected, true)) continue;
    if (result <= 0) {
      on_end(result < 0 ? errno : 0);
      return true;
    }

    const auto got = static_cast<std::size_t>(result);
    const std::size_t direct = std::min(got, target.size());
    if (!take_in(target.first(direct)) || !take_in({board_.inbox.get(), got - direct})) break;

    if (got < target.size() + look) break;
    if (target.empty()) look = Switchboard::kInboxSize;
  }
  // The peer is waiting to exit until it hears that we have everything.
  if (reader_.heard_goodbye() && socket_) acknowledge_now(socket_.get());
  return true;
}

bool TcpLink::take_in(Bytes bytes) {
  if (reader_.feed(bytes)) [[likely]]
    return true;
  break_off(
      "Its TCP connection delivered bytes that are not a frame. Suspect the network, or a stray write to a "
      "descriptor that the program does not own.",
      0);
  return false;
}

void TcpLink::hang_up() {
  dialer_.reset();
  socket_.close();
  writer_.reset();
  is_blocked_ = false;
}

void TcpLink::on_end(int error) {
  if (!reader_.heard_goodbye() && !is_leaving_) {
    const std::string how = error == 0 ? "was closed" : fmt::format("broke ({})", std::strerror(error));
    return break_off(fmt::format("Its TCP connection {} before it had finalized. It has most likely died.", how),
                     board_.site.patience.grace);
  }
  pairing_.on_parted();
  hang_up();
  finish_stream(ErrorClass::success);
}

void TcpLink::break_off(std::string why, std::int64_t ticks_until_report) {
  pairing_.on_broken();
  hang_up();
  if (!is_leaving_) loss_ = std::move(why);
  ticks_until_report_ = ticks_until_report;
  board_.poller.wake_within(kTick);
}

void TcpLink::tick() {
  if (dialer_ && pairing_.phase() == Phase::dialing) {
    board_.poller.wake_within(kTick);
    if (!dialer_->tick()) break_off(dialer_->explain_failure(), 0);
  }
  if (loss_.empty()) return;
  if (ticks_until_report_-- > 0) return board_.poller.wake_within(kTick);
  const std::string why = std::exchange(loss_, {});
  board_.sink.on_peer_lost(peer_, why);
  finish_stream(ErrorClass::proc_failed);
}

// The launcher's daemons watch hosts too, and speak sooner. This is for jobs that have none, and for other jobs' peers.
void TcpLink::check_silence() {
  const os::Nanoseconds silence = socket_ ? silence_of(socket_.get()) : 0;
  if (silence < board_.site.patience.silence * kTick) return;
  break_off(fmt::format("Its host has not answered at {} for {} s. Check the host and the network, or raise "
                        "TUTTI_HOST_TIMEOUT.",
                        peer_ip(socket_.get()).text(), silence / os::kSecond),
            0);
}

}  // namespace tutti::transport::tcp
