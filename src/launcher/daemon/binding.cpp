#include "launcher/daemon/binding.hpp"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <span>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"

namespace tutti::launcher {
namespace {

using host::Level;
using os::CpuList;

using os::common;

void add(CpuList& cpus, const CpuList& more) { cpus = os::either(cpus, more); }

// The cores of the fastest kinds that are enough for the ranks, or all threads if cores are too few.
std::vector<CpuList> units_for(int ranks, const host::Map& map) {
  CpuList fastest;
  for (const CpuList& kind : map.core_kinds) {
    add(fastest, kind);
    std::vector<CpuList> cores = map.within(fastest).objects(Level::core);
    if (std::ssize(cores) >= ranks) return cores;
  }
  return map.objects(std::ssize(map.objects(Level::core)) >= ranks ? Level::core : Level::thread);
}

using Units = std::span<const CpuList>;

// Cuts the units where they pass from one of the objects to the next.
std::vector<Units> cut_by(Units units, const std::vector<CpuList>& objects) {
  const auto object_of = [&](const CpuList& unit) {
    return std::ranges::find_if(objects,
                                [&](const CpuList& object) { return std::ranges::binary_search(object, unit[0]); });
  };
  std::vector<Units> parts;
  for (std::size_t first = 0, end = 1; end <= units.size(); ++end) {
    if (end < units.size() && object_of(units[end]) == object_of(units[first])) continue;
    parts.push_back(units.subspan(first, end - first));
    first = end;
  }
  return parts;
}

// Each rank gets an equal share of the units instead of one. Its threads have room, and the kernel can keep the ranks
// of two jobs apart without either job knowing of the other. Ranks are first dealt out to the objects of each level,
// so that none lies astride two sockets or domains unless there are fewer ranks than those.
void share_out(int ranks, Units units, const host::Map& map, std::span<const Level> levels,
               std::vector<CpuList>& shares) {
  std::vector<Units> parts = levels.empty() ? std::vector<Units>{} : cut_by(units, map.objects(levels[0]));
  for (std::size_t unit = 0; levels.empty() && unit < units.size(); ++unit) parts.push_back(units.subspan(unit, 1));
  if (ranks < std::ssize(parts) || levels.empty()) {
    const std::size_t first = shares.size();
    shares.resize(first + ranks);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      for (const CpuList& unit : parts[part]) add(shares[first + part * ranks / parts.size()], unit);
    }
    return;
  }
  // Each further rank goes where it gets the most.
  std::vector<std::size_t> counts(parts.size(), 1);
  for (std::size_t dealt = parts.size(); std::cmp_less(dealt, ranks); ++dealt) {
    std::size_t best = 0;
    for (std::size_t part = 1; part < parts.size(); ++part) {
      if (parts[part].size() * (counts[best] + 1) > parts[best].size() * (counts[part] + 1)) best = part;
    }
    ++counts[best];
  }
  for (std::size_t part = 0; part < parts.size(); ++part)
    share_out(static_cast<int>(counts[part]), parts[part], map, levels.subspan(1), shares);
}

std::vector<CpuList> bind_to_level(const Binding& binding, int ranks, const host::Map& map) {
  const std::vector<CpuList>& regions = map.objects(binding.spread_over);
  const std::vector<CpuList>& targets = map.objects(binding.level);
  if (regions.empty() || targets.empty()) {
    fail(ErrorClass::arg, "This host has no hardware of the level given to --bind-to or --map-by, or lacks hwloc.");
  }
  std::vector<std::vector<CpuList>> targets_by_region;
  for (const CpuList& region : regions) {
    std::copy_if(targets.begin(), targets.end(), std::back_inserter(targets_by_region.emplace_back()),
                 [&](const CpuList& target) { return !common(target, region).empty(); });
  }
  std::vector<CpuList> bound(ranks);
  std::vector<std::size_t> taken(regions.size());
  for (int rank = 0; rank < ranks; ++rank) {
    std::size_t region = rank / binding.run % regions.size();
    for (std::size_t tries = 0; !binding.may_overlap && tries < regions.size() &&
                                taken[region] + binding.width > targets_by_region[region].size();
         ++tries)
      region = (region + 1) % regions.size();
    const std::vector<CpuList>& choices = targets_by_region[region];
    if (!binding.may_overlap && taken[region] + binding.width > choices.size()) {
      fail(ErrorClass::arg,
           "{} ranks with PE={} need more cores than this host has where they are mapped. Start fewer, or add "
           "--oversubscribe.",
           ranks, binding.width);
    }
    for (int i = 0; i < binding.width && i < std::ssize(choices); ++i) {
      add(bound[rank], choices[taken[region]++ % choices.size()]);
    }
  }
  return bound;
}

// Such as 0-2,5 or *, of these objects.
std::vector<CpuList> pick(std::string_view numbers, const std::vector<CpuList>& objects) {
  if (numbers == "*") return objects;
  std::vector<CpuList> picked;
  for (const int number : os::parse_cpu_list(numbers)) {
    if (number >= std::ssize(objects)) return {};
    picked.push_back(objects[number]);
  }
  return picked;
}

// CORES or SOCKETS:CORES, with semicolons between several.
CpuList cpus_of_slots(std::string_view slots, Level level, const host::Map& map) {
  CpuList cpus;
  for (const std::string_view part : split(slots, ";")) {
    const std::size_t colon = part.find(':');
    std::vector<CpuList> found;
    for (const CpuList& region :
         colon == part.npos ? map.objects(Level::machine) : pick(part.substr(0, colon), map.objects(Level::package)))
      std::ranges::copy(pick(part.substr(colon + 1), map.within(region).objects(level)), std::back_inserter(found));
    if (found.empty())
      fail(ErrorClass::arg, "This host has no slot {}. Sockets, and the cores in each, count from 0.", printable(part));
    for (const CpuList& object : found) add(cpus, object);
  }
  return cpus;
}

std::vector<CpuList> bind_as_listed(const Binding& binding, const std::vector<int>& world_ranks, const host::Map& map) {
  const CpuList& allowed = map.objects(Level::machine).front();
  std::vector<CpuList> bound;
  for (const int rank : world_ranks) {
    const std::string& place =
        binding.places[(binding.places_are_by_world_rank ? rank : bound.size()) % binding.places.size()];
    bound.push_back(binding.places_are_slots ? cpus_of_slots(place, binding.level, map)
                                             : common(os::parse_cpu_list(place), allowed));
    if (bound.back().empty())
      fail(ErrorClass::arg, "Rank {} is to run on CPU {}, which may not be used here.", rank, place);
  }
  return bound;
}

std::size_t object_of(const CpuList& cpus, const std::vector<CpuList>& objects) {
  return std::ranges::find_if(objects, [&](const CpuList& object) { return !common(object, cpus).empty(); }) -
         objects.begin();
}

void renumber(std::vector<CpuList>& bound, Level level, const host::Map& map) {
  std::ranges::stable_sort(bound, {}, [&](const CpuList& cpus) { return object_of(cpus, map.objects(Level::thread)); });
  if (level >= Level::core) return;
  std::vector<int> turns(map.objects(level).size() + 1);
  std::multimap<int, CpuList> by_turn;
  for (CpuList& cpus : bound) {
    const int turn = turns[object_of(cpus, map.objects(level))]++;
    by_turn.emplace(turn, std::move(cpus));
  }
  std::ranges::transform(by_turn, bound.begin(), [](auto& entry) { return std::move(entry.second); });
}

std::vector<CpuList> place_ranks(const Binding& binding, int ranks, const host::Map& map) {
  const CpuList& allowed = map.objects(Level::machine).front();
  if (binding.mode == Binding::Mode::to_level) return bind_to_level(binding, ranks, map);
  if (binding.mode == Binding::Mode::automatic && ranks > 1 && ranks <= std::ssize(allowed)) {
    std::vector<CpuList> shares;
    share_out(ranks, units_for(ranks, map), map, std::array{Level::package, Level::numa}, shares);
    return shares;
  }
  return {static_cast<std::size_t>(ranks), allowed};
}

}  // namespace

const host::Map& host_map(bool with_cards) {
  static std::array<std::optional<host::Map>, 2> maps;
  std::optional<host::Map>& map = maps[with_cards];
  if (map) return *map;
  // The map needs none of hwloc's plug-ins, and loading them takes longer than all the rest of a small job's start.
  const bool was_set = getenv("HWLOC_PLUGINS_PATH");
  setenv("HWLOC_PLUGINS_PATH", "", 0);
  map = host::discover(with_cards);
  if (!was_set) unsetenv("HWLOC_PLUGINS_PATH");
  return *map;
}

bool is_host_made_up() { return !trim(setting("TUTTI_MADE_UP_HOST").text()).empty(); }

CpuList usable_cpus(const Binding& binding) {
  CpuList allowed = is_host_made_up() ? host_map().objects(Level::machine).front() : os::allowed_cpus();
  if (!binding.slots.empty())
    allowed = cpus_of_slots(binding.slots, std::max(binding.level, Level::core), host_map().within(allowed));
  if (!binding.cpus.empty()) allowed = common(binding.cpus, allowed);
  if (allowed.empty()) fail(ErrorClass::arg, "None of the CPUs given to --cpu-set may be used here.");
  return allowed;
}

std::vector<CpuList> bind_ranks(const Binding& binding, const std::vector<int>& world_ranks, const host::Map& map) {
  if (binding.mode == Binding::Mode::listed) return bind_as_listed(binding, world_ranks, map);
  std::vector<CpuList> bound = place_ranks(binding, static_cast<int>(world_ranks.size()), map);
  if (binding.numbered_by) renumber(bound, *binding.numbered_by, map);
  for (CpuList& cpus : binding.widened_to == Level::thread ? std::span<CpuList>{} : bound) {
    for (const CpuList own = cpus; const CpuList& object : map.objects(binding.widened_to)) {
      if (!common(object, own).empty()) add(cpus, object);
    }
  }
  return bound;
}

MemoryPolicy::MemoryPolicy(const Binding& binding) : is_set_{binding.memory_policy != MPOL_DEFAULT} {
  std::array<std::uint64_t, 16> nodes{};
  if (binding.memory_nodes.empty()) nodes[0] = UINT64_MAX;
  for (const int node : binding.memory_nodes) nodes.at(node / 64) |= std::uint64_t{1} << node % 64;
  if (is_set_ && syscall(SYS_set_mempolicy, binding.memory_policy, nodes.data(), 64 * nodes.size() + 1) != 0)
    fail_with_errno("place memory on the NUMA nodes of -membind", ErrorClass::arg);
}

MemoryPolicy::~MemoryPolicy() {
  if (is_set_) syscall(SYS_set_mempolicy, MPOL_DEFAULT, nullptr, 0);
}

}  // namespace tutti::launcher
