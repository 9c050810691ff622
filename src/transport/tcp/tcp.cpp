#include "transport/tcp/tcp.hpp"

#include <algorithm>

#include "transport/cards.hpp"
#include "transport/dialect.hpp"
#include "transport/tcp/endpoint.hpp"
#include "transport/tcp/socket.hpp"

namespace tutti::transport::tcp {
namespace {

class TcpTransport final : public Transport {
 public:
  TcpTransport(const bootstrap::Job& job, const Patience& patience, const std::vector<Interface>& interfaces)
      : site_{job, patience} {
    for (const Interface& interface : interfaces) listing_.ips.push_back(interface.ip);
    const auto place = std::find(job.local_ranks.begin(), job.local_ranks.end(), job.rank) - job.local_ranks.begin();
    std::vector<Ip> ips = listing_.ips;
    ips.push_back(kLoopback);  // where the processes of this host call
    if (setting("TUTTI_INTERFACES").text().empty()) ips = {Ip{}};
    listeners_ = listen_on(ips, parse_ports(setting("TUTTI_PORTS").text()), static_cast<int>(place));
    listing_.port = port_of(listeners_[0].get());
    listing_.network = network_id(site_.interfaces);
  }

  std::string_view name() const override { return "tcp"; }
  std::string address() const override { return with_dialect(listing_.text()); }

  std::unique_ptr<Endpoint> open(int lane, Sink& sink) override {
    return std::make_unique<TcpEndpoint>(*this, site_, lane, sink, std::exchange(listeners_, {}));
  }

 private:
  Site site_;
  Listing listing_;
  std::vector<os::Descriptor> listeners_;  // until the first lane opens
};

}  // namespace

std::unique_ptr<Transport> start(const bootstrap::Job& job, const Patience& patience) {
  const std::string wanted = setting("TUTTI_INTERFACES").text();
  std::vector<Interface> chosen = choose_interfaces(list_interfaces(), wanted);
  // A link-local address means nothing without the caller's own name for the link.
  std::erase_if(chosen,
                [](const Interface& interface) { return interface.ip.is_loopback() || interface.ip.is_link_local(); });
  const std::vector<std::string> own =
      share_of_cards(job, job.host_count > 1 ? equal_cards(chosen, !wanted.empty()) : std::vector<std::string>{});
  std::stable_partition(chosen.begin(), chosen.end(),
                        [&](const Interface& interface) { return !own.empty() && interface.name == own[0]; });
  auto transport = std::make_unique<TcpTransport>(job, patience, chosen);
  // A rail takes a port of its own, which a range that was made for one a rank may lack.
  for (std::size_t rail = 1; rail < own.size() && setting("TUTTI_PORTS").text().empty(); ++rail) {
    const std::vector<Interface> one{*std::ranges::find(chosen, own[rail], &Interface::name)};
    transport->rails.push_back(std::make_unique<TcpTransport>(job, patience, one));
  }
  return transport;
}

}  // namespace tutti::transport::tcp
