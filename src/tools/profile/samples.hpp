#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "os/clock.hpp"

namespace tutti::tools {

// A collective call, named alike on all its ranks.
struct Meeting {
  std::uint32_t comm = 0;  // a hash; 0 for no call
  std::uint32_t sequence = 0;
};

// What a rank was doing at one moment.
struct Sample {
  static constexpr std::int32_t kNone = -1;

  std::int32_t site = kNone;      // the call that it was in, or else made next
  std::int32_t previous = kNone;  // the call before that
  bool is_inside = false;
  std::int32_t partner = kNone;  // the rank whose message or receive the call still needed
  Meeting awaited;
  Meeting next;                  // the first that it had not yet begun
  std::uint32_t arrives_in = 0;  // microseconds
};

// Samples at the multiples of a period on the calendar's clock, which the hosts of a cluster share.
struct Samples {
  os::Nanoseconds period = 64 * os::kMicrosecond;  // it doubles whenever they would be too many
  std::int64_t first = 0;                          // in periods
  std::vector<Sample> list;

  os::Nanoseconds time_of(std::size_t index) const { return (first + static_cast<std::int64_t>(index)) * period; }
  // Null if there is none for that moment, which is a multiple of the period.
  const Sample* at(os::Nanoseconds time) const;
  void halve();

  // Covers the time until `end` with copies of `sample`.
  void extend(os::Nanoseconds end, const Sample& sample, std::size_t at_most);
  void note_arrival(os::Nanoseconds time, Meeting meeting);

  static auto fields(auto& self) { return std::tie(self.period, self.first, self.list); }
};

}  // namespace tutti::tools
