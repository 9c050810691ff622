#pragma once

#include <string>
#include <vector>

#include "bootstrap/bootstrap.hpp"

namespace tutti::transport {

inline constexpr std::size_t kMostCardsForARank = 4;

// This rank's share of a host's equal cards. Ranks take turns over those nearest to them, and where there are fewer
// ranks than cards each gets several.
std::vector<std::string> share_of_cards(const bootstrap::Job& job, const std::vector<std::string>& equal);

}  // namespace tutti::transport
