#pragma once

#include <string>
#include <vector>

namespace tutti::launcher {

// Files that place each rank by itself.

struct RankFile {
  std::vector<std::string> hosts;  // by rank
  std::vector<std::string> slots;
};

// Open MPI's, with lines such as "rank 0=node1 slot=1:0-2".
RankFile read_rank_file(const std::string& path);
// A hostfile with a line for each rank.
std::vector<std::string> read_host_sequence(const std::string& path);

}  // namespace tutti::launcher
