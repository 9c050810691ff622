#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "host/map.hpp"

namespace tutti::launcher {

// What the user asked of --bind-to and --map-by within a host.
struct Binding {
  enum class Mode { automatic, none, to_level, listed };
  Mode mode = Mode::automatic;
  host::Level level = host::Level::core;
  int width = 1;  // objects of that level for each rank
  bool may_overlap = true;
  host::Level spread_over = host::Level::machine;
  int run = 1;  // ranks that go to one object of `spread_over` before the next gets any
  host::Level widened_to = host::Level::thread;  // a rank gets all of the objects that its CPUs lie in
  // The places are numbered by dealing them to this level's objects in turn.
  std::optional<host::Level> numbered_by;

  // With Mode::listed: the kernel's CPUs for a host's ranks in turn, or Open MPI's slots, which count objects of
  // `level`.
  std::vector<std::string> places;
  bool places_are_slots = false;
  bool places_are_by_world_rank = false;

  os::CpuList cpus;               // empty: all that the daemon may use
  std::string slots;              // the same, as Open MPI counts them
  int memory_policy = 0;          // of set_mempolicy(2)
  std::vector<int> memory_nodes;  // empty: all
  int gpus_per_rank = 0;
  bool report = false;
  static auto fields(auto& self) {
    return std::tie(self.mode, self.level, self.width, self.may_overlap, self.spread_over, self.run, self.widened_to,
                    self.numbered_by, self.places, self.places_are_slots, self.places_are_by_world_rank, self.cpus,
                    self.slots, self.memory_policy, self.memory_nodes, self.gpus_per_rank, self.report);
  }
};

// This host's map, found once.
const host::Map& host_map(bool with_cards = false);
bool is_host_made_up();
// The CPUs of this host that both the system and --cpu-set allow. Fails if there are none.
os::CpuList usable_cpus(const Binding& binding);
// The CPUs of each of a host's ranks.
std::vector<os::CpuList> bind_ranks(const Binding& binding, const std::vector<int>& world_ranks,
                                    const host::Map& usable);

// The processes that this thread starts meanwhile inherit the binding's policy for memory.
class MemoryPolicy {
 public:
  explicit MemoryPolicy(const Binding& binding);
  MemoryPolicy(const MemoryPolicy&) = delete;
  ~MemoryPolicy();

 private:
  bool is_set_;
};

}  // namespace tutti::launcher
