#pragma once

#include <vector>

#include "bootstrap/bootstrap.hpp"
#include "bootstrap/store.hpp"

namespace tutti::bootstrap {

// A rank on this host, and a socket that ends when it does.
struct Neighbour {
  int rank = 0;
  os::Descriptor socket;
  bool in_use = false;
};

struct Meeting {
  std::vector<std::string> host_names;
  std::vector<Neighbour> neighbours;  // for the host's leader all the others, and for those the leader
};

// Does for a job of another launcher what our daemon would: with two fences, one rank of each host works out where
// everybody is, and hands that and the host's memory to the rest. Fills in `job`.
Meeting meet_on_host(Store& store, Job& job);

}  // namespace tutti::bootstrap
