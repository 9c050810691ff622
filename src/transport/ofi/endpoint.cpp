#include "transport/ofi/endpoint.hpp"

#include <algorithm>

namespace tutti::transport::ofi {
namespace {

constexpr std::uint32_t kPollsPerHousekeeping = 64;

// Some providers have no descriptor to sleep on, and the others do not signal room to send or a retransmission that
// is due. Then a timer stands in, whose pauses grow with the time for which nothing has happened.
constexpr os::Nanoseconds kShortestPause = 50 * os::kMicrosecond;
constexpr os::Nanoseconds kLongestPause = 10 * os::kMillisecond;

template <class Message>
std::optional<Message> read_start(Bytes bytes) {
  Message message;
  if (bytes.size() < sizeof message) return std::nullopt;
  std::memcpy(&message, bytes.data(), sizeof message);
  return message;
}

}  // namespace

OfiEndpoint::OfiEndpoint(Transport& transport, Site& site, int lane, Sink& sink, std::unique_ptr<Port> port)
    : board_{.transport = transport, .site = site, .sink = sink, .lane = lane, .port = std::move(port)} {
  // Where a registration belongs to one endpoint, that is lane 0's.
  board_.reaches_memory = site.fabric.has_rma() && (lane == 0 || !site.fabric.needs(FI_MR_ENDPOINT));
  board_.port->deliver_to(*this);
  site.is_open[lane] = true;
  poller_.watch(site.calls[lane].open(), EPOLLIN, this);
}

Link* OfiEndpoint::find(PeerId peer) {
  const auto found = by_peer_.find(peer);
  return found != by_peer_.end() && found->second->is_up() ? found->second : nullptr;
}

OfiLink& OfiEndpoint::link_to(PeerId peer) {
  OfiLink*& link = by_peer_[peer];
  if (!link) link = links_.emplace_back(std::make_unique<OfiLink>(board_, peer, links_.size())).get();
  return *link;
}

Link& OfiEndpoint::connect(PeerId peer, const Contact& contact) {
  OfiLink& link = link_to(peer);
  link.call(contact);
  return link;
}

void OfiEndpoint::disconnect(PeerId peer) {
  if (const auto found = by_peer_.find(peer); found != by_peer_.end()) found->second->leave();
}

void OfiEndpoint::on_message(Bytes message) {
  const auto envelope = read_start<Envelope>(message);
  if (!envelope) return;
  if (envelope->type == Type::greeting) [[unlikely]] {
    if (const auto greeting = read_start<Greeting>(message)) on_greeting(*greeting);
    return;
  }
  if (envelope->link >= links_.size() || !links_[envelope->link]->admits(*envelope)) return;
  OfiLink& link = *links_[envelope->link];
  if (envelope->type == Type::frame && message.size() >= sizeof(FrameStart)) [[likely]] {
    link.on_frame(envelope->sequence, message);
  } else if (const auto status = read_start<Status>(message)) {
    link.on_status(*status);
  }
}

void OfiEndpoint::on_greeting(const Greeting& greeting) {
  Site& site = board_.site;
  if (greeting.role != Greeting::Role::call) {
    const std::uint64_t index = greeting.envelope.link;
    if (index < links_.size()) links_[index]->on_answer(greeting);
  } else if (greeting.hello.callee == site.self && greeting.open(site.secret)) {
    if (!site.is_open[greeting.hello.lane]) ask_to_hold(greeting);
    greeting.hello.lane == 0 && board_.lane == 0 ? on_call(greeting) : site.calls[greeting.hello.lane].post(greeting);
  }
}

// So that the caller does not take our silence for a broken path. It calls again each second, so this may fail.
void OfiEndpoint::ask_to_hold(const Greeting& call) {
  Port& port = *board_.port;
  Greeting hold = Greeting::seal(Greeting::Role::hold, call.hello, port.name(), {}, board_.site.secret);
  hold.envelope.link = call.masked_ticket.link;
  const std::optional<fi_addr_t> caller = port.insert(call.name);
  Slot* const slot = caller ? port.take_slot(*this) : nullptr;
  if (!slot) return;
  std::memcpy(slot->buffer, &hold, sizeof hold);
  if (port.send(*slot, sizeof hold, *caller) != 0) port.release(*slot);
}

void OfiEndpoint::on_call(const Greeting& greeting) {
  link_to(board_.sink.peer_of(greeting.hello.caller)).on_call(greeting);
}

bool OfiEndpoint::poll() {
  const Visit visit{board_.lane};
  if (!visit) return false;
  bool worked = board_.port->poll();
  if (polls_awake_++ % kPollsPerHousekeeping == 0) [[unlikely]]
    worked |= keep_house();
  if (!board_.owing.empty()) [[unlikely]]
    worked |= pay_debts();
  was_active_ |= worked;
  return worked;
}

bool OfiEndpoint::pay_debts() {
  bool paid_any = false;
  for (OfiLink* link : std::exchange(board_.owing, {})) {
    if (link->pay_debts()) {
      paid_any = true;
    } else {
      board_.owing.push_back(link);
    }
  }
  return paid_any;
}

bool OfiEndpoint::keep_house() {
  if (polls_awake_ == 1) {
    poller_.dispatch();
  } else {
    watch_provider(false);  // each packet would pay for waking a sleeper that is not there
  }
  const std::vector<Greeting> calls = board_.site.calls[board_.lane].take();
  for (const Greeting& greeting : calls) on_call(greeting);

  const os::Nanoseconds now = os::now();
  if (now < next_tick_) return !calls.empty();
  next_tick_ = now + kTick;
  // By index, because the sink may connect while a link is reporting to it.
  bool has_news = !calls.empty();
  for (std::size_t i = 0; i < links_.size(); ++i) has_news |= links_[i]->tick();  // NOLINT(modernize-loop-convert)
  return has_news;
}

void OfiEndpoint::watch_provider(bool wanted) {
  const int descriptor = board_.port->wait_descriptor();
  if (descriptor < 0 || std::exchange(watches_provider_, wanted) == wanted) return;
  poller_.watch(descriptor, wanted ? std::uint32_t{EPOLLIN} : 0, this);
}

bool OfiEndpoint::may_sleep() {
  const Visit visit{board_.lane};
  if (!visit) return true;
  polls_awake_ = 0;
  watch_provider(true);

  const os::Nanoseconds now = os::now();
  if (std::exchange(was_active_, false) || std::exchange(board_.has_sent, false)) last_activity_ = now;
  const bool is_busy =
      std::exchange(board_.was_refused, false) || !board_.owing.empty() || board_.port->has_slots_out();
  const os::Nanoseconds longest = is_busy || !watches_provider_ ? kLongestPause : kTick;
  const os::Nanoseconds shortest = longest == kTick ? os::kMillisecond : kShortestPause;
  poller_.wake_within(std::clamp((now - last_activity_) / 4, shortest, longest));
  return board_.port->try_wait();
}

bool OfiEndpoint::drained() {
  bool all = true;
  for (const auto& link : links_) all &= link->drain();
  return all;
}

}  // namespace tutti::transport::ofi
