#pragma once
// Why a lane's fast path is closed. While its word is zero, a message needs no look at anything else.

#include <array>
#include <atomic>

#include "base/types.hpp"
#include "object/context.hpp"

namespace tutti::engine {

enum Reason : std::uint32_t {
  kCallsAreWatched = 1,
  kTransfersAreWatched = 2,
  kArgumentsAreInspected = 4,
  kSendsAreSynchronous = 8,  // a check wants every standard send of the program's to wait for its receive
  kBacklog = 16,
  kFailure = 32,  // a peer has been lost or a communicator revoked
  kChoicesAreSteered = 64,
};

struct alignas(kCacheLine) Reasons {
  std::atomic<std::uint32_t> word;
};
inline constinit std::array<Reasons, kLanes> lane_reasons{};

inline std::uint32_t reasons_of(int lane) { return lane_reasons[lane].word.load(std::memory_order_relaxed); }

inline void set_reasons(int lane, std::uint32_t reasons, bool hold) {
  hold ? lane_reasons[lane].word |= reasons : lane_reasons[lane].word &= ~reasons;
}
inline void set_reasons_everywhere(std::uint32_t reasons, bool hold) {
  for (int lane = 0; lane < kLanes; ++lane) set_reasons(lane, reasons, hold);
}

}  // namespace tutti::engine
