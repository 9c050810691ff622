// The notes of the tools, and the part of them that the launcher reads: what each rank is doing.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <tuple>

#include "os/source_lines.hpp"

namespace tutti::wire {

// A note's first field.
enum class Topic : std::uint8_t {
  status_request,    // from the launcher, with a number for the answer to repeat
  status,            // to the launcher: an Activity
  snapshot_request,  // from the rank that judges deadlocks, with the number of the round
  snapshot,          // to that rank
  standstill,        // a Standstill, on its way to that rank
  survey_request,    // under another launcher, from the rank that tutti-status has asked: a SurveyRequest
  survey,            // the answers
  // These have the sender's rank first.
  salvage_request,  // to the judging rank, from whoever is about to end the job: write the profile now
  salvage_begun,    // to the launcher, if it asked and there is a profile
  salvaged,
  record_request,  // from the judging rank
  record,
};

inline constexpr int kSecondsToSalvage = 30;

struct Activity {
  enum class State : std::uint8_t {
    waiting,    // asleep in `call`
    calling,    // in and out of MPI; `call` is the latest
    computing,  // no call has begun lately
    silent,     // no answer came
    ended,
  };

  std::uint64_t request = 0;
  State state = State::silent;
  std::string call;
  os::CodePlace place;
  std::int64_t seconds = 0;  // of waiting
  std::string awaited;

  static auto fields(auto& self) {
    return std::tie(self.request, self.state, self.call, self.place, self.seconds, self.awaited);
  }
};

// Such as "0-3, 8, 10-20 in steps of 2", cut short if it gets long. The ranks ascend.
std::string list_ranks(std::span<const int> ranks);
// The same after "rank" or "ranks".
std::string name_ranks(std::span<const int> ranks);

// Such as "12 s" or "3 h 20 min".
std::string describe_duration(std::int64_t seconds);

}  // namespace tutti::wire
