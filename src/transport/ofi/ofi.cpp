#include "transport/ofi/ofi.hpp"

#include <glob.h>

#include <algorithm>

#include "base/error_of.hpp"
#include "base/report.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "transport/dialect.hpp"
#include "transport/ofi/endpoint.hpp"

namespace tutti::transport::ofi {
namespace {

std::vector<std::string> find_paths(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths{found.gl_pathv, found.gl_pathv + found.gl_pathc};
  globfree(&found);
  return paths;
}

struct Lease final : Exposure {
  std::shared_ptr<const Registration> registration;
};

class OfiTransport final : public Transport {
 public:
  OfiTransport(const bootstrap::Job& job, Info info, const Patience& patience) : site_{job, std::move(info), patience} {
    first_port_ = std::make_unique<Port>(site_.fabric);
    site_.cache.bind_to(first_port_->endpoint());
    address_ = with_dialect(fmt::format("{},{}", site_.fabric.provider(), first_port_->name().text()));
  }

  std::string_view name() const override { return "ofi"; }
  std::string details() const override { return site_.fabric.describe(); }
  std::string address() const override { return address_; }

  std::unique_ptr<Endpoint> open(int lane, Sink& sink) override {
    auto port = lane == 0 ? std::move(first_port_) : std::make_unique<Port>(site_.fabric);
    return std::make_unique<OfiEndpoint>(*this, site_, lane, sink, std::move(port));
  }

  std::unique_ptr<Exposure> expose(const Buffer& memory) override {
    auto lease = std::make_unique<Lease>();
    if (site_.fabric.has_rma()) lease->registration = site_.cache.acquire(memory);
    if (!lease->registration) return nullptr;
    lease->start = lease->registration->remote_address(memory.data);
    return lease;
  }

 private:
  Site site_;
  std::unique_ptr<Port> first_port_;  // made early, because its name is our address
  std::string address_;
};

}  // namespace

std::string find_device() {
  const std::string verbs = "/sys/class/infiniband/";
  for (const std::string& path : find_paths(verbs + "*/ports/*/state")) {
    if (os::read_file(path).value_or("").find("ACTIVE") == std::string::npos) continue;
    return std::string{split(std::string_view{path}.substr(verbs.size()), "/").front()};
  }
  const std::vector<std::string> slingshot = find_paths("/sys/class/cxi/cxi*");
  return slingshot.empty() ? "" : std::string{os::base_name(slingshot.front())};
}

std::unique_ptr<Transport> start(const bootstrap::Job& job, Providers providers, const Patience& patience) {
  std::string first_failure;
  std::string best;
  std::vector<Info> found = find_providers(job, providers == Providers::any);
  const std::size_t own_cards = bring_own_cards_forward(job, found);
  for (std::size_t next = 0; next < found.size();) {
    Info& info = found[next++];
    const std::string provider = info->fabric_attr->prov_name;
    if (best.empty()) best = provider;
    try {
      auto transport = std::make_unique<OfiTransport>(job, std::move(info), patience);
      if (provider != best && bootstrap::is_first_to_say("slower provider"))
        report(fmt::format("uses {}, which may be slower than {}", transport->details(), best), first_failure);
      for (; next < own_cards; ++next) {
        const auto error = error_of(
            [&] { transport->rails.push_back(std::make_unique<OfiTransport>(job, std::move(found[next]), patience)); });
        if (error && bootstrap::is_first_to_say("unusable card"))
          report("leaves one of its cards unused", error->detail);
      }
      return transport;
    } catch (const Error& error) {
      if (first_failure.empty()) first_failure = error.detail;
    }
  }
  if (!first_failure.empty()) fail(ErrorClass::other, "{}", first_failure);
  fail(ErrorClass::other,
       "libfabric has no suitable provider of reliable datagrams. Compare FI_PROVIDER with 'fi_info -t FI_EP_RDM'.");
}

}  // namespace tutti::transport::ofi
