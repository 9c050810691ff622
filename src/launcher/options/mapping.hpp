#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/map.hpp"
#include "launcher/options/hosts.hpp"
#include "wire/program.hpp"

namespace tutti::launcher {

// How ranks are dealt out to hosts.
struct Mapping {
  int per_host = 0;      // replaces every host's slots, unless it is 0
  bool by_host = false;  // one rank to each host in turn, instead of filling each
  bool within_slots = false;
  bool avoids_this_host = false;
  enum class Numbering { as_placed, hosts_in_turn, host_by_host } numbering = Numbering::as_placed;

  // Unless it is 0, a host's slots are so many for each of its objects of a level, which it must be asked for.
  int per_object = 0;
  host::Level counted = host::Level::core;
  std::map<std::string, int> objects_by_host;

  // Unless it is empty, each rank's host: a name, or +nN for one of the job's hosts.
  std::vector<std::string> sequence;
  bool follows_hostfile = false;  // which then gives that sequence
};

// The index in `hosts` of each rank's host. Ranks beyond the slots are shared out in proportion.
std::vector<int> map_ranks(const std::vector<Host>& hosts, int ranks, const Mapping& mapping);

struct Layout {
  std::vector<std::string> hosts;  // those that get ranks, in order of their first; this host as its own name
  std::vector<int> host_by_rank;
};

// Places a whole job, and gives a count to each program that has none. A program that names no hosts continues on
// those of the one before, and the first on `default_hosts`.
Layout lay_out(std::vector<wire::Program>& programs, const std::vector<Host>& default_hosts, const Mapping& mapping);

// The hosts that a program names itself.
std::vector<Host> hosts_of(const wire::Program& program);
int count_slots(const std::vector<Host>& hosts, const Mapping& mapping);

}  // namespace tutti::launcher
