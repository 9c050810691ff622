#pragma once

#include "p2p/transfer.hpp"

namespace tutti::p2p {

// A long message that goes in equal stripes over several cards, each as suits its link.

// Below this, the further messages cost more than the cards gain.
inline constexpr Count kShortestStriped = 512 << 10;

// The channels for a transfer's stripes, its own among them. Empty if there are no others.
std::vector<engine::Channel*> channels_for_stripes(const Transfer& transfer);
// For a receive that has matched an offer of stripes. False if it must get the data another way.
bool try_fetch_stripes(Transfer& receive, std::uint32_t token);

}  // namespace tutti::p2p
