#include "transport/tcp/address.hpp"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

namespace tutti::transport::tcp {
namespace {

constexpr std::size_t kMappedPrefixBytes = Ip::kMappedPrefixBits / 8;
constexpr Ip kMappedPrefix{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};
constexpr std::size_t kLongestListing = 380;

int count_bits(const Ip& mask) {
  int bits = mask.is_v4() ? Ip::kMappedPrefixBits : 0;
  for (std::size_t i = bits / 8; i < mask.bytes.size(); ++i) bits += std::popcount(mask.bytes[i]);
  return bits;
}

// A pattern is a name with wildcards, an address, or a subnet.
bool matches(const Interface& interface, std::string_view pattern) {
  const std::size_t slash = pattern.find('/');
  const auto ip = Ip::parse(pattern.substr(0, slash));
  if (slash == pattern.npos) {
    return ip ? *ip == interface.ip : fnmatch(std::string{pattern}.c_str(), interface.name.c_str(), FNM_CASEFOLD) == 0;
  }
  const auto bits = parse_integer(pattern.substr(slash + 1));
  const int implied = ip && ip->is_v4() ? Ip::kMappedPrefixBits : 0;
  if (!ip || !bits || *bits < 0 || *bits > Ip::kBits - implied) {
    fail(ErrorClass::arg, "TUTTI_INTERFACES holds '{}', which is not a subnet such as 10.1.0.0/16.", pattern);
  }
  return interface.ip.shares_prefix(*ip, implied + static_cast<int>(*bits));
}

std::string describe(const std::vector<Interface>& interfaces) {
  std::string text;
  for (const Interface& each : interfaces) {
    text += fmt::format("{}{} ({})", text.empty() ? "" : ", ", each.name, each.ip.text());
  }
  return text.empty() ? "none" : text;
}

}  // namespace

std::optional<Ip> Ip::parse(std::string_view text) {
  const std::string terminated{text};
  Ip ip = kMappedPrefix;
  if (inet_pton(AF_INET, terminated.c_str(), &ip.bytes[kMappedPrefixBytes]) == 1) return ip;
  if (inet_pton(AF_INET6, terminated.c_str(), ip.bytes.data()) == 1) return ip;
  return std::nullopt;
}

std::optional<Ip> Ip::of(const sockaddr* address) {
  Ip ip = kMappedPrefix;
  if (address && address->sa_family == AF_INET) {
    std::memcpy(&ip.bytes[kMappedPrefixBytes], &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, 4);
  } else if (address && address->sa_family == AF_INET6) {
    std::memcpy(ip.bytes.data(), &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr, 16);
  } else {
    return std::nullopt;
  }
  return ip;
}

bool Ip::is_v4() const { return shares_prefix(kMappedPrefix, kMappedPrefixBits); }

bool Ip::is_loopback() const {
  return shares_prefix(kLoopback, kMappedPrefixBits + 8) || std::memcmp(bytes.data(), &in6addr_loopback, 16) == 0;
}

bool Ip::is_link_local() const { return shares_prefix({{0xfe, 0x80}}, 10); }

bool Ip::shares_prefix(const Ip& other, int bits) const {
  const int whole = bits / 8;
  if (std::memcmp(bytes.data(), other.bytes.data(), whole) != 0) return false;
  return bits % 8 == 0 || (bytes[whole] ^ other.bytes[whole]) >> (8 - bits % 8) == 0;
}

std::string Ip::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(is_v4() ? AF_INET : AF_INET6, &bytes[is_v4() ? kMappedPrefixBytes : 0], text.data(), text.size());
}

std::vector<Interface> list_interfaces() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) fail_with_errno("list the network interfaces");
  std::vector<Interface> interfaces;
  for (const ifaddrs* each = first; each; each = each->ifa_next) {
    const auto ip = Ip::of(each->ifa_addr);
    const auto mask = Ip::of(each->ifa_netmask);
    if (ip && (each->ifa_flags & IFF_UP))
      interfaces.push_back({each->ifa_name, *ip, mask ? count_bits(*mask) : Ip::kBits});
  }
  freeifaddrs(first);
  return interfaces;
}

std::vector<Interface> choose_interfaces(const std::vector<Interface>& all, std::string_view wanted) {
  std::vector<std::string_view> included;
  std::vector<std::string_view> excluded;
  for (const std::string_view pattern : split(wanted, ", \t\r\n")) {
    pattern.starts_with('^') ? excluded.push_back(pattern.substr(1)) : included.push_back(pattern);
  }
  if (included.empty()) included.emplace_back("*");

  std::vector<Interface> chosen;
  for (const std::string_view pattern : included) {
    for (const Interface& interface : all) {
      const auto excludes = [&](std::string_view other) { return matches(interface, other); };
      const auto repeats = [&](const Interface& other) { return other.ip == interface.ip; };
      if (!matches(interface, pattern) || std::any_of(excluded.begin(), excluded.end(), excludes)) continue;
      if (std::none_of(chosen.begin(), chosen.end(), repeats)) chosen.push_back(interface);
    }
  }
  if (chosen.empty() && !trim(wanted).empty()) {
    fail(ErrorClass::arg, "TUTTI_INTERFACES is '{}', which leaves no interface. This host has: {}.", wanted,
         describe(all));
  }
  return chosen;
}

std::vector<std::string> equal_cards(const std::vector<Interface>& chosen, bool keeps_order) {
  std::vector<Interface> best;
  std::int64_t best_speed = 0;
  for (const Interface& interface : chosen) {
    const auto repeats = [&](const Interface& other) {
      return other.name == interface.name || other.ip.shares_prefix(interface.ip, other.prefix_bits);
    };
    if (std::ranges::any_of(best, repeats)) continue;
    // A bridge or a container's link has a made-up speed, and no device.
    const std::string folder = "/sys/class/net/" + interface.name;
    const bool is_real = access((folder + "/device").c_str(), F_OK) == 0;
    const std::int64_t speed = is_real ? parse_integer(os::read_file(folder + "/speed").value_or("")).value_or(0) : 0;
    if (keeps_order && (speed <= 0 || (!best.empty() && speed != best_speed))) break;
    if (speed > best_speed) best.clear();
    best_speed = std::max(best_speed, speed);
    if (speed == best_speed && speed > 0) best.push_back(interface);
  }
  std::vector<std::string> names(best.size());
  std::ranges::transform(best, names.begin(), &Interface::name);
  return names;
}

std::uint32_t network_id(const std::vector<Interface>& all) {
  std::uint32_t hash = 2166136261;  // FNV-1a
  for (const Interface& interface : all) {
    for (const std::uint8_t byte : interface.ip.bytes) hash = (hash ^ byte) * 16777619;
  }
  return hash;
}

std::string Listing::text() const {
  std::string text = fmt::format("{},{}", network, port);
  for (const Ip& ip : ips) {
    const std::string more = ',' + ip.text();
    if (text.size() + more.size() <= kLongestListing) text += more;
  }
  return text;
}

std::optional<Listing> Listing::parse(std::string_view text) {
  const auto fields = split(text, ",");
  if (fields.size() < 2 || text.size() > kLongestListing) return std::nullopt;
  const auto network = parse_integer(fields[0]);
  const auto port = parse_integer(fields[1]);
  if (!network || !port || *port < 1 || *port > kLastPort) return std::nullopt;
  Listing listing{static_cast<std::uint32_t>(*network), static_cast<int>(*port)};
  for (std::size_t i = 2; i < fields.size(); ++i) {
    const auto ip = Ip::parse(fields[i]);
    if (!ip) return std::nullopt;
    listing.ips.push_back(*ip);
  }
  return listing;
}

std::vector<Ip> routes_to(const Listing& listing, const std::vector<Interface>& all) {
  if (listing.network == network_id(all)) return {kLoopback};

  // An address that both hosts have, as docker0's often is, leads back here. It is tried only if there is no other.
  const auto is_own = [&](const Ip& ip) {
    return std::any_of(all.begin(), all.end(), [&](const Interface& own) { return own.ip == ip; });
  };
  const auto is_nearby = [&](const Ip& ip) {
    return std::any_of(all.begin(), all.end(),
                       [&](const Interface& own) { return own.ip.shares_prefix(ip, own.prefix_bits); });
  };
  std::vector<Ip> routes = listing.ips;
  if (!std::all_of(routes.begin(), routes.end(), is_own)) std::erase_if(routes, is_own);
  std::stable_partition(routes.begin(), routes.end(), is_nearby);
  return routes;
}

}  // namespace tutti::transport::tcp
