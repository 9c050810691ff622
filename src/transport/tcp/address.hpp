#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ports.hpp"

struct sockaddr;

namespace tutti::transport::tcp {

// An IPv6 address, or an IPv4 address in its mapped form.
struct Ip {
  static constexpr int kBits = 128;
  static constexpr int kMappedPrefixBits = 96;

  std::array<std::uint8_t, 16> bytes{};

  static std::optional<Ip> parse(std::string_view text);
  static std::optional<Ip> of(const sockaddr* address);

  bool is_v4() const;
  bool is_loopback() const;
  bool is_link_local() const;
  bool shares_prefix(const Ip& other, int bits) const;
  std::string text() const;

  friend auto operator<=>(const Ip&, const Ip&) = default;
};

inline constexpr Ip kLoopback{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 127, 0, 0, 1}};

// One address of one of this host's interfaces.
struct Interface {
  std::string name;
  Ip ip;
  int prefix_bits = Ip::kBits;
};

// Those that are up.
std::vector<Interface> list_interfaces();

// Applies a value of TUTTI_INTERFACES. Fails if it makes no sense or leaves nothing.
std::vector<Interface> choose_interfaces(const std::vector<Interface>& all, std::string_view wanted);

// The names of the fastest cards among them, one for each subnet. If their order is the user's, only those at the
// front.
std::vector<std::string> equal_cards(const std::vector<Interface>& chosen, bool keeps_order);

// The same for two processes exactly when they have the same addresses, and so reach each other over loopback.
std::uint32_t network_id(const std::vector<Interface>& all);

// Where a process listens.
struct Listing {
  std::uint32_t network = 0;
  int port = 0;
  std::vector<Ip> ips;

  // Leaves out the addresses that do not fit a record.
  std::string text() const;
  static std::optional<Listing> parse(std::string_view text);
};

// The addresses at which to call a process from a host with these interfaces, likeliest first.
std::vector<Ip> routes_to(const Listing& listing, const std::vector<Interface>& all);

}  // namespace tutti::transport::tcp
