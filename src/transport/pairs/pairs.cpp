#include "transport/pairs/pairs.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <list>
#include <map>

#include "base/error_of.hpp"
#include "os/files.hpp"
#include "os/local_socket.hpp"
#include "os/mapping.hpp"
#include "transport/dialect.hpp"
#include "transport/pairs/pipe.hpp"
#include "transport/poller.hpp"
#include "wire/contact.hpp"

namespace tutti::transport::pairs {
namespace {

// Each costs memory and a load in every poll. Further peers are called over the network.
constexpr std::size_t kMostCalled = 64;
constexpr os::Nanoseconds kBetweenLooks = 50 * os::kMicrosecond;

// Processes that could not understand each other do not meet here, and the network says why.
std::string socket_name_of(ProcessId id, int lane) {
  return wire::socket_name_for(
      "pair", with_dialect(fmt::format("{}.{}.{}", static_cast<std::uint64_t>(id.job), id.rank, lane)));
}

// One end of a pipe.
class End : public Poller::Client {
 public:
  End(Poller& poller, os::Descriptor connection) : socket{poller, *this} {
    socket.adopt(std::move(connection), EPOLLIN);
  }
  virtual ~End() = default;

  bool map(int file) {
    void* const start = mmap(nullptr, sizeof(Pipe), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (start != MAP_FAILED) memory_ = {start, sizeof(Pipe)};
    return start != MAP_FAILED;
  }
  Pipe* pipe() const { return reinterpret_cast<Pipe*>(memory_.data()); }

  void wake_if(std::atomic<bool>& waits) const {
    if (waits && waits.exchange(false)) send(socket.get(), "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
  }

  void on_ready(std::uint32_t /*events*/) override {
    std::array<char, 64> calls;
    const ssize_t got = recv(socket.get(), calls.data(), calls.size(), MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno == ECONNRESET)) socket.close();
  }

  Watched socket;

 private:
  os::Mapping memory_;
};

struct Incoming final : End {
  using End::End;

  void on_ready(std::uint32_t events) override {
    if (pipe()) return End::on_ready(events);
    char first = 0;
    if (recv(socket.get(), &first, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN) return;
    os::Delivery greeting;
    error_of([&] { greeting = os::receive_with_descriptors(socket.get()); });
    if (greeting.descriptors.size() != 1 || greeting.bytes.size() < sizeof writer ||
        !map(greeting.descriptors[0].get()))
      return socket.close();
    std::memcpy(&writer, greeting.bytes.data(), sizeof writer);
  }

  ProcessId writer;
  std::optional<PeerId> peer;
};

class Outgoing final : public Link, public End {
 public:
  Outgoing(Transport& carrier, Poller& poller, os::Descriptor connection)
      : Link{carrier, {.max_frame = Pipe::kMaxFrame, .eager_limit = 64 << 10}}, End{poller, std::move(connection)} {}

  Sent send(const Header& header, const Payload& payload) override {
    // A peer that has finished will never look at the frame.
    if (!socket) return pipe()->reader_has_finished ? Sent::done : Sent::retry;
    if (!pipe()->has_room()) pipe()->writer_starves = true;
    if (!pipe()->has_room()) return Sent::retry;
    if (pipe()->writer_has_finished) pipe()->writer_has_finished = false;
    pipe()->write(header, payload);
    wake_if(pipe()->reader_sleeps);
    return Sent::done;
  }
};

class PairEndpoint final : public Endpoint, private Poller::Client {
 public:
  PairEndpoint(Transport& transport, ProcessId self, int lane, Sink& sink, os::Descriptor listener)
      : transport_{transport}, self_{self}, lane_{lane}, sink_{sink} {
    listener_.adopt(std::move(listener), EPOLLIN);
  }

  Link* find(PeerId peer) override {
    const auto caller = std::ranges::find(incoming_, peer, &Incoming::peer);
    if (caller != incoming_.end()) call(peer, caller->writer);
    const auto found = outgoing_.find(peer);
    return found == outgoing_.end() ? nullptr : &found->second;
  }

  bool can_reach(PeerId peer, const Contact& contact) override {
    return contact.id.job != self_.job && outgoing_.size() < kMostCalled && call(peer, contact.id);
  }
  Link& connect(PeerId peer, const Contact& /*contact*/) override { return outgoing_.at(peer); }

  void disconnect(PeerId peer) override {
    if (const auto parted = outgoing_.extract(peer)) parted.mapped().pipe()->writer_has_finished = true;
    for (const Incoming& end : incoming_) {
      if (end.peer == peer) end.pipe()->reader_has_finished = true;
    }
  }

  bool poll() override {
    const os::Nanoseconds now = os::now();
    const bool looks = now >= next_look_;
    if (looks) next_look_ = now + kBetweenLooks;
    bool worked = looks && poller_.dispatch();
    // The oldest first, since a peer that has come back has written all of its last pipe before the next.
    for (Incoming& end : incoming_) worked |= end.pipe() && deliver(end);
    if (looks) notice_endings();
    return worked;
  }

  int descriptor() const override { return poller_.descriptor(); }

  bool may_sleep() override {
    next_look_ = 0;
    return std::ranges::none_of(incoming_, [](const Incoming& end) {
      if (end.pipe()) end.pipe()->reader_sleeps = true;
      return end.pipe() && end.pipe()->has_frame();
    });
  }

  bool drained() override {
    on_ready(0);
    for (auto& [peer, link] : outgoing_) link.pipe()->writer_has_finished = true;
    for (const Incoming& end : incoming_) {
      if (end.pipe()) end.pipe()->reader_has_finished = true;
    }
    return true;
  }

 private:
  void on_ready(std::uint32_t /*events*/) override {
    while (os::Descriptor connection = os::accept_locally(listener_.get()))
      incoming_.emplace_back(poller_, std::move(connection)).on_ready(0);
  }

  bool call(PeerId peer, ProcessId id) {
    if (outgoing_.contains(peer)) return true;
    bool is_up = false;
    error_of([&] {
      os::Descriptor connection = os::connect_locally(socket_name_of(id, lane_));
      if (!connection) return;
      const os::Descriptor file = os::memory_file("tutti-pair");
      Outgoing& link = outgoing_.try_emplace(peer, transport_, poller_, std::move(connection)).first->second;
      is_up = posix_fallocate(file.get(), 0, sizeof(Pipe)) == 0 && link.map(file.get()) &&
              os::send_with_descriptors(link.socket.get(), bytes_of(self_), {file.get()});
    });
    if (!is_up) outgoing_.erase(peer);
    return is_up;
  }

  bool deliver(Incoming& end) {
    const PeerId peer = end.peer ? *end.peer : end.peer.emplace(sink_.peer_of(end.writer));
    Pipe& pipe = *end.pipe();
    // A pipe holds fewer than this, so only a writer that goes on writing is cut short.
    int frames = 0;
    for (; frames < 4096 && pipe.has_frame(); ++frames) {
      pipe.read([&](const Header& header, Bytes payload) { sink_.on_frame(peer, header, payload); });
      end.wake_if(pipe.writer_starves);
    }
    return frames > 0;
  }

  void notice_endings() {
    std::vector<PeerId> dead;
    incoming_.remove_if([&](const Incoming& end) {
      if (!end.socket && end.peer && !end.pipe()->writer_has_finished) dead.push_back(*end.peer);
      return !end.socket;
    });
    for (const auto& [peer, link] : outgoing_) {
      if (!link.socket && !link.pipe()->reader_has_finished) dead.push_back(peer);
    }
    for (const PeerId peer : dead) sink_.on_peer_lost(peer, "It ended before it had finalized.");
  }

  Transport& transport_;
  const ProcessId self_;
  const int lane_;
  Sink& sink_;
  Poller poller_;
  Watched listener_{poller_, *this};
  std::list<Incoming> incoming_;
  std::map<PeerId, Outgoing> outgoing_;
  os::Nanoseconds next_look_ = 0;
};

class PairTransport final : public Transport {
 public:
  // A peer may call a lane before it is open.
  explicit PairTransport(ProcessId self) : self_{self} {
    for (int lane = 0; lane < kLanes; ++lane) listeners_[lane] = os::listen_locally(socket_name_of(self, lane));
  }

  std::string_view name() const override { return "shm"; }
  std::unique_ptr<Endpoint> open(int lane, Sink& sink) override {
    return std::make_unique<PairEndpoint>(*this, self_, lane, sink, std::move(listeners_[lane]));
  }

 private:
  ProcessId self_;
  std::array<os::Descriptor, kLanes> listeners_;
};

}  // namespace

std::unique_ptr<Transport> start(const bootstrap::Job& job) {
  return std::make_unique<PairTransport>(ProcessId{job.id, job.rank});
}

}  // namespace tutti::transport::pairs
