#include "transport/network.hpp"

#include <algorithm>

#include "base/report.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "transport/ofi/ofi.hpp"
#include "transport/tcp/tcp.hpp"

namespace tutti::transport {
namespace {

// Empty if the choice is left to us.
std::vector<std::string> named_transports() {
  const std::string list = lower_case(setting("TUTTI_TRANSPORTS").text());
  std::vector<std::string> names;
  for (const std::string_view name : split(list, ", \t\r\n")) names.emplace_back(name);
  if (names.size() == 1 && names[0] == "auto") return {};
  for (const std::string& name : names) {
    if (std::ranges::count(kNames, name) == 0) {
      fail(ErrorClass::arg, "TUTTI_TRANSPORTS names '{}'. Give 'auto', or some of shm, tcp and ofi.", name);
    }
  }
  return names;
}

#ifdef TUTTI_HAVE_OFI
std::unique_ptr<Transport> start_fabric(const bootstrap::Job& job) {
  if (is_named("ofi")) return ofi::start(job, ofi::Providers::any);
  if (job.host_count == 1) return nullptr;
  const std::string device = ofi::find_device();
  if (device.empty()) return nullptr;
  try {
    return ofi::start(job, ofi::Providers::of_devices);
  } catch (const Error& error) {
    // Most builds of libfabric leave out usNIC's provider, and such hosts are meant to use TCP.
    if (!device.starts_with("usnic") && bootstrap::is_first_to_say("unusable fabric")) {
      report(fmt::format("using TCP, because the device {} is unusable. {}", device, error.detail));
    }
    return nullptr;
  }
}
#else
std::unique_ptr<Transport> start_fabric(const bootstrap::Job& /*job*/) {
  if (!is_named("ofi")) return nullptr;
  fail(ErrorClass::other,
       "TUTTI_TRANSPORTS names ofi, but this Tutti was built without libfabric. Build it with -DTUTTI_OFI=ON.");
}
#endif

}  // namespace

bool is_named(std::string_view name) {
  const std::vector<std::string> names = named_transports();
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool is_allowed(std::string_view name) { return named_transports().empty() || is_named(name); }

std::vector<std::unique_ptr<Transport>> start_networks(const bootstrap::Job& job) {
  std::vector<std::unique_ptr<Transport>> networks;
  if (is_allowed("ofi")) {
    if (auto fabric = start_fabric(job)) networks.push_back(std::move(fabric));
  }
  if (is_allowed("tcp")) networks.push_back(tcp::start(job));
  return networks;
}

}  // namespace tutti::transport
