#include "launcher/tree/callback.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "base/ports.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/random.hpp"

namespace tutti::launcher {
namespace {

// What a daemon answers to the challenge. It sends a challenge of its own, so that it obeys nobody but mpiexec.
struct Hello {
  std::array<char, 256> host;
  wire::Challenge challenge;
  wire::Proof proof;
};

constexpr std::string_view kWelcomeClaim = "mpiexec";
constexpr int kSecondsToAnswer = 20;

Bytes claim_of(const Hello& hello) { return bytes_of(hello).first(offsetof(Hello, proof)); }

void set_option(int socket, int level, int name, auto value) { setsockopt(socket, level, name, &value, sizeof value); }

// On every address. Port 0 leaves the choice to the kernel.
os::Descriptor listen_at(int port) {
  for (const int family : {AF_INET6, AF_INET}) {
    os::Descriptor listener{socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (family == AF_INET6) set_option(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
    // The two families have their port at one place, and zeros for "any".
    sockaddr_in6 address{.sin6_family = static_cast<sa_family_t>(family), .sin6_port = htons(port)};
    if (bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
        listen(listener.get(), SOMAXCONN) == 0)
      return listener;
  }
  return {};
}

template <class T>
bool receive_whole(int line, T& value) {
  return recv(line, &value, sizeof value, MSG_WAITALL) == sizeof value;
}

os::Descriptor try_address(const addrinfo& address, const wire::Secret& secret, std::string_view host) {
  os::Descriptor line{socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  for (const int limit : {SO_SNDTIMEO, SO_RCVTIMEO})
    set_option(line.get(), SOL_SOCKET, limit, timeval{.tv_sec = kSecondsToAnswer});
  set_option(line.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  wire::Challenge challenge;
  if (connect(line.get(), address.ai_addr, address.ai_addrlen) != 0 || !receive_whole(line.get(), challenge)) return {};
  Hello hello{.challenge = os::random_value<wire::Challenge>()};
  host.copy(hello.host.data(), hello.host.size() - 1);
  hello.proof = wire::prove(secret, challenge, claim_of(hello));
  wire::Proof welcome;
  if (!os::write_all(line.get(), bytes_of(hello)) || !receive_whole(line.get(), welcome)) return {};
  return wire::verify(welcome, secret, hello.challenge, std::as_bytes(std::span{kWelcomeClaim})) ? std::move(line)
                                                                                                 : os::Descriptor{};
}

}  // namespace

Callbacks::Callbacks() : secret_{os::random_value<wire::Secret>()} {
  const auto [first, last] = parse_ports(setting("TUTTI_PORTS").text());
  for (auto port = first; port <= last && !listener_; ++port) listener_ = listen_at(port);
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  if (!listener_ || getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
    fail_with_errno("listen for its daemon; check TUTTI_PORTS");
  port_ = ntohs(address.sin6_port);
}

Callbacks::~Callbacks() {
  if (!file_.empty()) unlink(file_.c_str());
}

std::string Callbacks::invitation() const {
  std::string text = fmt::format("{} {}", os::host_name(), port_);
  for (const std::byte byte : secret_) text += fmt::format(" {}", static_cast<int>(byte));
  return text + '\n';
}

const std::string& Callbacks::invitation_file() {
  if (!file_.empty()) return file_;
  std::string path = fmt::format("{}/.tutti-invitation-XXXXXX", os::variable("HOME"));
  const os::Descriptor file{mkstemp(path.data())};
  const std::string text = invitation();
  if (!file || !os::write_all(file.get(), std::as_bytes(std::span{text}))) fail_with_errno("write " + path);
  return file_ = path;
}

void Callbacks::admit() {
  Caller caller{os::Descriptor{accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)},
                os::random_value<wire::Challenge>(),
                {},
                os::now() + kSecondsToAnswer * os::kSecond};
  set_option(caller.line.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  if (caller.line && os::write_all(caller.line.get(), bytes_of(caller.challenge)))
    callers_.push_back(std::move(caller));
}

void Callbacks::hear(Caller& caller, const Handler& handler) const {
  Hello hello;
  const ssize_t got = read(caller.line.get(), &hello, sizeof hello - caller.said.size());
  if (got < 0 && errno == EAGAIN) return;
  caller.said.append(reinterpret_cast<const char*>(&hello), std::max<ssize_t>(got, 0));
  if (got > 0 && caller.said.size() < sizeof hello) return;
  os::Descriptor line = std::move(caller.line);
  if (got <= 0) return;
  std::memcpy(&hello, caller.said.data(), sizeof hello);
  if (!wire::verify(hello.proof, secret_, caller.challenge, claim_of(hello))) return;
  const wire::Proof welcome = wire::prove(secret_, hello.challenge, std::as_bytes(std::span{kWelcomeClaim}));
  if (os::write_all(line.get(), bytes_of(welcome))) handler(hello.host.data(), std::move(line));
}

void Callbacks::watch(EventLoop& loop, const Handler& handler) {
  // Strangers must not use up the descriptors. Others wait in the kernel's queue meanwhile.
  constexpr std::size_t kMostCallers = 256;
  callers_.remove_if([now = os::now()](const Caller& caller) { return !caller.line || now > caller.deadline; });
  if (callers_.size() < kMostCallers) loop.when_readable(listener_.get(), [this] { admit(); });
  for (Caller& caller : callers_)
    loop.when_readable(caller.line.get(), [this, &caller, handler] { hear(caller, handler); });
}

os::Descriptor call_back(std::string_view invitation, std::string_view host) {
  const std::vector<std::string_view> words = split(invitation, " \n");
  wire::Secret secret;
  if (words.size() != 2 + secret.size())
    fail(ErrorClass::spawn,
         "The daemon on {} has no invitation from mpiexec. Under PBS, the hosts must share the home folder.", host);
  for (std::size_t i = 0; i < secret.size(); ++i)
    secret[i] = static_cast<std::byte>(std::stoi(std::string{words[2 + i]}));

  // Slurm knows an address that leads back, whereas mpiexec's name may belong to another network.
  for (const std::string_view name : {os::variable("SLURM_LAUNCH_NODE_IPADDR"), words[0]}) {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* first = nullptr;
    if (name.empty() || getaddrinfo(std::string{name}.c_str(), std::string{words[1]}.c_str(), &hints, &first) != 0)
      continue;
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses{first, freeaddrinfo};
    for (const addrinfo* address = first; address; address = address->ai_next) {
      if (os::Descriptor line = try_address(*address, secret, host)) return line;
    }
  }
  fail(ErrorClass::spawn,
       "The daemon on {} cannot reach mpiexec at {}, port {}. Set TUTTI_PORTS to ports that the firewall lets through.",
       host, words[0], words[1]);
}

}  // namespace tutti::launcher
