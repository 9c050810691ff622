#include "transport/fake.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <random>
#include <vector>

namespace tutti::transport::fake {
namespace {

constexpr Link::Traits kFakeTraits{.max_frame = 1024, .eager_limit = 4096, .streams = true};
constexpr std::size_t kMostQueued = 8;

std::size_t below(std::size_t bound) {
  static std::mt19937 random{1};  // NOLINT(cert-msc51-cpp): a failure must repeat
  return random() % bound;
}

class FakeTransport;
std::map<ProcessId, FakeTransport*> living;

class FakeTransport final : public Transport {
 public:
  explicit FakeTransport(const bootstrap::Job& job) : id{job.id, job.rank}, secret{job.secret} { living[id] = this; }
  ~FakeTransport() override { living.erase(id); }

  std::string_view name() const override { return "fake"; }
  std::unique_ptr<Endpoint> open(int lane, Sink& sink) override;
  std::unique_ptr<Exposure> expose(const Buffer& memory) override {
    auto exposure = std::make_unique<Exposure>();
    exposure->start.address = reinterpret_cast<std::uintptr_t>(memory.data);
    return exposure;
  }

  struct Frame {
    ProcessId from;
    Header header;
    std::vector<std::byte> payload;
  };

  const ProcessId id;
  const bootstrap::Secret secret;
  std::map<int, std::deque<Frame>> inboxes;  // by lane
};

class FakeLink final : public Link {
 public:
  FakeLink(FakeTransport& own, int lane, ProcessId peer)
      : Link{own, kFakeTraits}, own_{own}, lane_{lane}, peer_{peer} {}

  Sent send(const Header& header, const Payload& payload) override {
    if (const Sent sent = admit(); sent != Sent::done) return sent;
    auto& inbox = other()->inboxes[lane_];
    if (inbox.size() >= kMostQueued) return Sent::retry;
    payload.copy_to(inbox.emplace_back(FakeTransport::Frame{own_.id, header, std::vector<std::byte>(payload.size())})
                        .payload.data());
    return Sent::done;
  }

  Sent stream(Bytes bytes, Completion& completion) override {
    return post(completion, [this, bytes]() mutable {
      const Bytes piece = bytes.first(1 + below(bytes.size()));
      if (send({}, {.prefix = piece}) == Sent::done) bytes = bytes.subspan(piece.size());
      return bytes.empty();
    });
  }

  bool reaches_memory() override { return true; }
  Sent get(const Buffer& to, RemoteAddress from, Completion& completion) override {
    return post(completion,
                [=] { return std::copy_n(reinterpret_cast<std::byte*>(from.address), to.size, to.data), true; });
  }
  Sent put(Bytes from, RemoteAddress to, Completion& completion) override {
    return post(completion,
                [=] { return std::copy(from.begin(), from.end(), reinterpret_cast<std::byte*>(to.address)), true; });
  }

  bool poll(Sink& sink) {
    if (below(3) != 0) return false;
    if (!other() && is_wanted && !std::exchange(is_lost_, true)) sink.on_peer_lost(sink.peer_of(peer_), "It is gone.");
    if (operations_.empty()) return false;
    std::swap(operations_[below(operations_.size())], operations_.back());
    if (other() && !operations_.back().advance()) return true;
    Completion* completion = operations_.back().completion;
    operations_.pop_back();
    completion->complete(other() ? ErrorClass::success : ErrorClass::proc_failed);
    return true;
  }

  bool is_wanted = true;

 private:
  struct Operation {
    Completion* completion;
    std::function<bool()> advance;  // true when it has finished
  };

  FakeTransport* other() const {
    const auto found = living.find(peer_);
    return found != living.end() && found->second->secret == own_.secret ? found->second : nullptr;
  }

  Sent admit() {
    is_wanted = true;
    return is_lost_ ? Sent::failed : !other() || below(4) == 0 ? Sent::retry : Sent::done;
  }

  Sent post(Completion& completion, std::function<bool()> advance) {
    if (const Sent sent = admit(); sent != Sent::done) return sent;
    operations_.push_back({&completion, std::move(advance)});
    return Sent::posted;
  }

  FakeTransport& own_;
  int lane_;
  ProcessId peer_;
  bool is_lost_ = false;
  std::vector<Operation> operations_;
};

class FakeEndpoint final : public Endpoint {
 public:
  FakeEndpoint(FakeTransport& own, int lane, Sink& sink) : own_{own}, lane_{lane}, sink_{sink} {}

  Link* find(PeerId peer) override {
    for (const auto& [id, transport] : living) {
      if (sink_.peer_of(id) == peer) return &connect(peer, {id});
    }
    return nullptr;
  }
  Link& connect(PeerId peer, const Contact& contact) override {
    return links_.try_emplace(peer, own_, lane_, contact.id).first->second;
  }
  void disconnect(PeerId peer) override {
    if (const auto found = links_.find(peer); found != links_.end()) found->second.is_wanted = false;
  }

  bool poll() override {
    bool worked = false;
    for (auto& [peer, link] : links_) worked |= link.poll(sink_);
    for (auto& inbox = own_.inboxes[lane_]; !inbox.empty() && below(3) != 0; worked = true) {
      const FakeTransport::Frame frame = std::move(inbox.front());
      inbox.pop_front();
      sink_.on_frame(sink_.peer_of(frame.from), frame.header, frame.payload);
    }
    return worked;
  }
  bool drained() override { return true; }

 private:
  FakeTransport& own_;
  int lane_;
  Sink& sink_;
  std::map<PeerId, FakeLink> links_;
};

std::unique_ptr<Endpoint> FakeTransport::open(int lane, Sink& sink) {
  return std::make_unique<FakeEndpoint>(*this, lane, sink);
}

}  // namespace

std::unique_ptr<Transport> start(const bootstrap::Job& job) { return std::make_unique<FakeTransport>(job); }

}  // namespace tutti::transport::fake
