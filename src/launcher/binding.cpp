#include "launcher/binding.hpp"

#include <algorithm>
#include <iterator>

#include "base/error.hpp"

namespace tutti::launcher {
namespace {

using os::CpuList;
using os::HardwareLevel;

CpuList common(const CpuList& left, const CpuList& right) {
  CpuList both;
  std::set_intersection(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(both));
  return both;
}

void add(CpuList& cpus, const CpuList& more) {
  CpuList either;
  std::set_union(cpus.begin(), cpus.end(), more.begin(), more.end(), std::back_inserter(either));
  cpus = std::move(either);
}

// Each rank gets an equal share of the cores instead of one core. Its threads have room, and the kernel can keep
// the ranks of two jobs apart without either job knowing of the other.
std::vector<CpuList> share_out(int ranks, const ObjectFinder& objects) {
  std::vector<CpuList> units = objects(HardwareLevel::core);
  if (std::ssize(units) < ranks) units = objects(HardwareLevel::thread);
  std::vector<CpuList> shares(ranks);
  for (std::size_t unit = 0; unit < units.size(); ++unit) add(shares[unit * ranks / units.size()], units[unit]);
  return shares;
}

std::vector<CpuList> bind_to_level(const Binding& binding, int ranks, const ObjectFinder& objects) {
  const std::vector<CpuList> regions = objects(binding.spread_over);
  const std::vector<CpuList> targets = objects(binding.level);
  if (regions.empty() || targets.empty()) {
    fail(ErrorClass::arg, "This host has no hardware of the level given to --bind-to or --map-by.");
  }
  std::vector<std::vector<CpuList>> targets_by_region;
  for (const CpuList& region : regions) {
    std::copy_if(targets.begin(), targets.end(), std::back_inserter(targets_by_region.emplace_back()),
                 [&](const CpuList& target) { return !common(target, region).empty(); });
  }
  std::vector<CpuList> bound(ranks);
  std::vector<std::size_t> taken(regions.size());
  for (int rank = 0; rank < ranks; ++rank) {
    const std::size_t region = rank / binding.run % regions.size();
    const std::vector<CpuList>& choices = targets_by_region[region];
    for (int i = 0; i < binding.width && i < std::ssize(choices); ++i) {
      add(bound[rank], choices[taken[region]++ % choices.size()]);
    }
  }
  return bound;
}

}  // namespace

CpuList usable_cpus(const Binding& binding) {
  if (binding.cpus.empty()) return os::allowed_cpus();
  CpuList usable = common(binding.cpus, os::allowed_cpus());
  if (usable.empty()) fail(ErrorClass::arg, "None of the CPUs given to --cpu-set may be used here.");
  return usable;
}

std::vector<CpuList> usable_objects(HardwareLevel level, const CpuList& allowed) {
  if (level == HardwareLevel::machine) return {allowed};
  if (level == HardwareLevel::core) return os::group_by_core(allowed);
  std::vector<CpuList> usable;
  if (level == HardwareLevel::thread) {
    for (const CpuList& core : os::group_by_core(allowed)) {
      for (const int thread : core) usable.push_back({thread});
    }
    return usable;
  }
  for (const CpuList& object : os::hardware_objects(level)) {
    if (CpuList cpus = common(object, allowed); !cpus.empty()) usable.push_back(std::move(cpus));
  }
  return usable;
}

std::vector<CpuList> bind_ranks(const Binding& binding, int ranks, const CpuList& allowed,
                                const ObjectFinder& objects) {
  if (binding.mode == Binding::Mode::to_level) return bind_to_level(binding, ranks, objects);
  if (binding.mode == Binding::Mode::automatic && ranks > 1 && ranks <= std::ssize(allowed)) {
    return share_out(ranks, objects);
  }
  return {static_cast<std::size_t>(ranks), allowed};
}

}  // namespace tutti::launcher
