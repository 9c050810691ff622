#pragma once

#include <string>
#include <vector>

#include "datatype/runs.hpp"
#include "tools/check/clock.hpp"
#include "tools/check/findings.hpp"

namespace tutti::tools::check {

// The target's side of the search for one-sided races. An origin tells the target about its accesses as it completes
// them, and waits for the answer. So of two accesses that are ordered, the target always hears of the earlier first.

enum class Hold : std::uint8_t { none, shared, exclusive };

struct RemoteAccess {
  bool writes = false;
  bool fetches = false;
  std::uint32_t atomic_element = 0;  // its size, plus 256 for each kind of number; 0 unless the access is atomic
  std::uint32_t site = 0;            // these two index the lists of the `Completion`
  std::uint32_t clock = 0;
  std::uint64_t sum = 0;  // of the bytes that the target should still hold there, or 0
  std::vector<Run> runs;

  static auto fields(auto& self) {
    return std::tie(self.writes, self.fetches, self.atomic_element, self.site, self.clock, self.sum, self.runs);
  }
};

struct Completion {
  std::uint64_t region = 0;
  std::int64_t number = 0;
  std::vector<Origin> sites;
  std::vector<Clock> clocks;  // as the accesses began
  std::vector<RemoteAccess> accesses;
  // Of a lock that stands for that place in the region.
  Count lock = 0;
  Hold releases = Hold::none;
  Hold acquires = Hold::none;
  Clock released;

  static auto fields(auto& self) {
    return std::tie(self.region, self.number, self.sites, self.clocks, self.accesses, self.lock, self.releases,
                    self.acquires, self.released);
  }
};

// A region is a window or a stretch of symmetric memory, with one number on all its ranks.
void expose_region(std::uint64_t region, const void* base, std::string_view name);
void withdraw_region(std::uint64_t region);
// Frees the records of the region's accesses that all its ranks now come after.
void forget_accesses(std::uint64_t region, const Clock& known_to_all);

// Reports the races. Returns what the holder of an acquired lock comes after.
Clock take_completion(int origin, const Completion& completion);

}  // namespace tutti::tools::check
