#pragma once

#include <functional>
#include <tuple>
#include <vector>

#include "os/topology.hpp"

namespace tutti::launcher {

// What the user asked of --bind-to and --map-by within a host.
struct Binding {
  enum class Mode { automatic, none, to_level };

  Mode mode = Mode::automatic;
  os::HardwareLevel level = os::HardwareLevel::core;
  int width = 1;  // objects of that level for each rank
  os::HardwareLevel spread_over = os::HardwareLevel::machine;
  int run = 1;       // ranks that go to one object of `spread_over` before the next gets any
  os::CpuList cpus;  // empty: all that the daemon may use
  bool report = false;

  static auto fields(auto& self) {
    return std::tie(self.mode, self.level, self.width, self.spread_over, self.run, self.cpus, self.report);
  }
};

using ObjectFinder = std::function<std::vector<os::CpuList>(os::HardwareLevel)>;

// The CPUs of this host that both the system and --cpu-set allow. Fails if there are none.
os::CpuList usable_cpus(const Binding& binding);

// This host's objects of a level, cut down to the allowed CPUs.
std::vector<os::CpuList> usable_objects(os::HardwareLevel level, const os::CpuList& allowed);

// The CPUs of each of a host's ranks.
std::vector<os::CpuList> bind_ranks(const Binding& binding, int ranks, const os::CpuList& allowed,
                                    const ObjectFinder& objects);

}  // namespace tutti::launcher
