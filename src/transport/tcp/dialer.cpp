#include "transport/tcp/dialer.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "transport/dialect.hpp"
#include "transport/tcp/socket.hpp"

namespace tutti::transport::tcp {
namespace {

// The kernel's own retries grow too far apart to notice a link that has come back.
constexpr int kTicksPerCall = 3 * kTicksPerSecond;

}  // namespace

Dialer::Dialer(Site& site, Poller& poller, Owner& owner, const Contact& contact, int lane)
    : site_{site}, poller_{poller}, owner_{owner}, contact_{contact}, lane_{lane} {
  const auto listing = Listing::parse(without_dialect(contact.address, contact.host_name, site.host_name));
  if (!listing) fail(ErrorClass::other, "The TCP address from {} is damaged.", contact.host_name);
  port_ = listing->port;
  std::vector<Ip> routes = routes_to(*listing, site.interfaces);
  if (routes.empty()) {
    fail(ErrorClass::other, "{} has no address at which {} can reach it. Check its interfaces and TUTTI_INTERFACES.",
         contact.host_name, site.host_name);
  }
  // Having reached the host at another address is no reason to pass over the card that this peer prefers.
  const bool prefers_untried = !site.has_called(routes[0]);
  std::stable_partition(routes.begin() + prefers_untried, routes.end(),
                        [&](const Ip& ip) { return site.has_reached(ip); });
  for (const Ip& ip : routes) calls_.emplace_back(*this, ip);
}

void Dialer::start_next_call() {
  for (Call& call : calls_) {
    if (call.step == Call::Step::untried) return call.start();
  }
}

void Dialer::finish(Call& winner) {
  os::Descriptor socket = winner.socket.release();
  for (Call& call : calls_) {
    call.socket.close();
    call.step = Call::Step::untried;
  }
  winner.outcome = "the process declined the connection";
  owner_.on_reached(std::move(socket));
}

void Dialer::resume() { hopeless_ticks_ = 0; }

bool Dialer::tick() {
  for (Call& call : calls_) call.tick();
  start_next_call();
  if (std::none_of(calls_.begin(), calls_.end(), [](const Call& call) { return call.is_hopeful; })) ++hopeless_ticks_;
  return ++age_ <= std::max(site_.patience.silence, site_.patience.first_contact) &&
         hopeless_ticks_ <= site_.patience.first_contact;
}

std::string Dialer::explain_failure() const {
  std::string text = fmt::format("{} cannot connect to {} over TCP, after trying for {} s:\n", site_.host_name,
                                 contact_.host_name, age_ / kTicksPerSecond);
  for (const Call& call : calls_) text += fmt::format("  {} port {}: {}\n", call.ip.text(), port_, call.outcome);
  return text +
         "If that process is still running, open a range of ports in the firewall and name it in TUTTI_PORTS, or "
         "pick a network with TUTTI_INTERFACES.";
}

void Dialer::Call::start() {
  step = Step::connecting;
  age = 0;
  received = 0;
  if (misses == 0) is_hopeful = dialer.site_.has_reached(ip);
  os::Descriptor fresh = start_connecting(ip, dialer.port_);
  if (!fresh) return miss_with(errno);
  socket.adopt(std::move(fresh), EPOLLOUT);
  say_hello();
}

void Dialer::Call::on_ready(std::uint32_t /*events*/) { step == Step::connecting ? say_hello() : hear_welcome(); }

void Dialer::Call::say_hello() {
  hello = make_hello(dialer.site_.self, dialer.contact_.id, dialer.lane_);
  if (!send_whole(socket.get(), bytes_of(hello))) {
    if (errno != EAGAIN) miss_with(errno);
    return;
  }
  step = Step::greeting;
  outcome = "connected, but the process does not answer";
  is_hopeful = true;
  socket.watch(EPOLLIN);
}

void Dialer::Call::hear_welcome() {
  const Received got = receive_whole(socket.get(), welcome, received);
  if (got == Received::not_yet) return;
  const auto proof = got == Received::whole ? answer_welcome(hello, welcome, dialer.contact_.secret) : std::nullopt;
  if (!proof) return miss("another process listens there", false);
  if (!send_whole(socket.get(), bytes_of(*proof))) return miss_with(errno);
  dialer.finish(*this);
}

void Dialer::Call::miss_with(int error) {
  const bool is_silence = error == ETIMEDOUT || error == EHOSTUNREACH || error == ENETUNREACH;
  const std::string why = error == EMFILE ? "out of file descriptors; raise 'ulimit -n'" : std::strerror(error);
  miss(error == ETIMEDOUT ? "no answer" : why, is_silence && dialer.site_.has_reached(ip));
}

void Dialer::Call::miss(std::string_view why, bool may_pass) {
  socket.close();
  step = Step::missed;
  age = 0;
  ++misses;
  outcome = why;
  is_hopeful = may_pass;
  dialer.start_next_call();
}

void Dialer::Call::tick() {
  ++age;
  if (step == Step::connecting && age > kTicksPerCall) miss_with(ETIMEDOUT);
  if (step == Step::missed && age >= std::min(misses, kTicksPerSecond)) start();
}

}  // namespace tutti::transport::tcp
