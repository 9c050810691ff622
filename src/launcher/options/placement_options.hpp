#pragma once

#include <string_view>

#include "launcher/options/options.hpp"

namespace tutti::launcher {

// A whole number from `least` to `most`, given to `option`.
int parse_count(std::string_view text, std::string_view option, int least = 1, int most = kMostRanks);

// What the options say about cores and hosts, in Open MPI's and Hydra's spellings. They may come in any order.
struct PlacementWords {
  std::string bind_to;
  std::string map_by;
  std::string rank_by;
  bool counts_threads = false;  // --use-hwthread-cpus
  int cpus_per_rank = 0;
  bool oversubscribes = false;
  std::string rank_file;
  std::string cpu_list;  // in the order in which it was written
};

void apply_placement(PlacementWords words, Options& options);
// Hydra's -membind.
void apply_memory_policy(std::string_view text, Binding& binding);
// What Intel MPI's I_MPI_PIN_DOMAIN and I_MPI_PIN_PROCESSOR_LIST ask for, as a value of --bind-to.
std::string intel_binding(const os::Environment& given);

}  // namespace tutti::launcher
