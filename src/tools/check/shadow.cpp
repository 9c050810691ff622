#include "tools/check/shadow.hpp"

#include <fmt/format.h>

#include <mutex>
#include <set>

#include "base/immortal.hpp"
#include "base/text.hpp"
#include "bootstrap/bootstrap.hpp"
#include "tools/check/ownership.hpp"
#include "tools/check/stretches.hpp"

namespace tutti::tools::check {
namespace {

struct PastAccess {
  std::uint64_t region;
  int origin;
  std::int64_t completion;
  std::uint64_t view;
  const Origin* site;
  bool writes;
  std::uint32_t atomic_element;
};

struct LockClocks {
  Clock after_exclusive;
  Clock after_all;
};

struct Region {
  Count base = 0;
  std::string name;
  std::map<Count, LockClocks> locks;
};

struct Shadow {
  std::mutex mutex;
  std::map<std::uint64_t, Region> regions;
  StretchIndex<PastAccess> accesses;  // by address, since windows may overlap
  std::set<Origin> sites;
};
Immortal<Shadow> shadow;

// About 30 MiB. Forgetting can only hide a race.
constexpr std::size_t kMostPastAccesses = 256 << 10;

bool conflict(const PastAccess& one, const PastAccess& other, Count distance) {
  if (!one.writes && !other.writes) return false;
  if (one.atomic_element == 0 || one.atomic_element != other.atomic_element) return true;
  return distance % (one.atomic_element % 256) != 0;
}

std::string_view verb_of(const PastAccess& access) {
  if (access.atomic_element != 0) return access.writes ? "updates" : "fetches";
  return access.writes ? "writes" : "reads";
}

std::string describe_bytes(const Region& region, Count begin, Count end) {
  return fmt::format("bytes {} to {} of {} at rank {}", begin - region.base, end - 1 - region.base, region.name,
                     bootstrap::job().rank);
}

void report_race(const PastAccess& later, const PastAccess& earlier, const std::string& bytes) {
  const bool are_atomic = later.atomic_element != 0 && earlier.atomic_element != 0;
  report_error(
      *later.site, *earlier.site, "one-sided accesses race",
      fmt::format("With this call rank {} {} {}.\nRank {} {} them with {}, and nothing orders the two.\n{}",
                  later.origin, verb_of(later), bytes, earlier.origin, verb_of(earlier), earlier.site->describe(),
                  are_atomic ? "Atomic accesses must use the same datatype at the same displacements."
                             : "Complete one and synchronize before the other begins, or make both atomic."));
}

// True if it races.
bool add_run(const Region& region, Run run, const PastAccess& access, const Clock& at_start) {
  bool races = false;
  for (const auto& entry : shadow->accesses.find(run)) {
    const PastAccess& past = entry->second.value;
    const bool is_ordered = past.view != access.view || at_start.completions_of(past.origin) >= past.completion;
    if (!is_ordered && conflict(access, past, run.offset - entry->first)) {
      races = true;
      report_race(access, past,
                  describe_bytes(region, std::max(run.offset, entry->first),
                                 std::min(run.offset + run.length, entry->second.end)));
    }
    const bool is_covered = run.offset <= entry->first && entry->second.end <= run.offset + run.length;
    const bool is_alike =
        past.origin == access.origin && past.writes == access.writes && past.atomic_element == access.atomic_element;
    if (is_covered && (is_alike || (access.writes && access.atomic_element == 0))) shadow->accesses.remove(entry);
  }
  if (shadow->accesses.size() >= kMostPastAccesses) shadow->accesses = {};
  shadow->accesses.add(run, access);
  return races;
}

void compare_memory(const Region& region, const RemoteAccess& access, const Origin& site, int origin) {
  std::vector<std::byte> bytes;
  for (const Run& run : access.runs) {
    const Buffer piece = Buffer::of(reinterpret_cast<const void*>(region.base + run.offset), run.length).classified();
    if (piece.is_on_device()) return;
    bytes.insert(bytes.end(), piece.data, piece.data + piece.size);
  }
  if (checksum(Buffer::of(bytes), INT64_MAX) == access.sum) return;
  const auto [low, high] = std::ranges::minmax(access.runs, {}, &Run::offset);
  report_error(
      site, {}, "the target's memory changed during a one-sided access",
      fmt::format(
          "With this call rank {} {} {}.\nBefore it was complete, that rank stored to them, or another access did.\n"
          "Leave them alone until the epoch is over.",
          origin, access.writes ? "writes" : "reads",
          describe_bytes(region, region.base + low.offset, region.base + high.offset + high.length)));
}

}  // namespace

void expose_region(std::uint64_t region, const void* base, std::string_view name) {
  const std::lock_guard hold{shadow->mutex};
  shadow->regions[region] = {reinterpret_cast<std::intptr_t>(base), printable(name)};
}

void withdraw_region(std::uint64_t region) {
  const std::lock_guard hold{shadow->mutex};
  shadow->regions.erase(region);
  shadow->accesses.remove_if([&](const PastAccess& past) { return past.region == region; });
}

void forget_accesses(std::uint64_t region, const Clock& known_to_all) {
  const std::lock_guard hold{shadow->mutex};
  shadow->accesses.remove_if([&](const PastAccess& past) {
    return past.region == region && known_to_all.completions_of(past.origin) >= past.completion;
  });
}

Clock take_completion(int origin, const Completion& completion) {
  const std::lock_guard hold{shadow->mutex};
  const auto found = shadow->regions.find(completion.region);
  if (found == shadow->regions.end()) return {};
  Region& region = found->second;
  std::vector<std::uint64_t> views;
  views.reserve(completion.clocks.size());
  for (const Clock& clock : completion.clocks) views.push_back(clock.view());
  bool races = false;
  for (const RemoteAccess& access : completion.accesses) {
    const Origin& site = *shadow->sites.insert(completion.sites.at(access.site)).first;
    const PastAccess past{completion.region,    origin, completion.number, views.at(access.clock), &site, access.writes,
                          access.atomic_element};
    for (const Run& run : access.runs)
      races |= add_run(region, {region.base + run.offset, run.length}, past, completion.clocks[access.clock]);
  }
  for (const RemoteAccess& access : completion.accesses) {
    if (!races && access.sum != 0) compare_memory(region, access, completion.sites[access.site], origin);
  }
  if (completion.releases == Hold::none && completion.acquires == Hold::none) return {};
  LockClocks& lock = region.locks[completion.lock];
  if (completion.releases == Hold::exclusive) lock.after_exclusive.join(completion.released);
  lock.after_all.join(completion.released);
  if (completion.acquires == Hold::none) return {};
  return completion.acquires == Hold::exclusive ? lock.after_all : lock.after_exclusive;
}

}  // namespace tutti::tools::check
