#pragma once

#include <string>
#include <vector>

#include "launcher/coordinator/output_style.hpp"
#include "launcher/daemon/binding.hpp"
#include "launcher/options/mapping.hpp"
#include "os/process.hpp"

namespace tutti::launcher {

// An mpiexec command line.
struct Options {
  enum class Request { run, dry_run, help, version };

  Request request = Request::run;
  std::vector<wire::Program> programs;
  os::Environment environment;        // what every rank gets on top of mpiexec's own
  std::vector<std::string> withheld;  // as in a wire::Program, for those that are spawned
  Mapping mapping;
  Binding binding;
  OutputStyle output;
  int input_rank = 0;  // -1: nobody
  bool input_to_all = false;
  int debugged_rank = -1;
  int timeout_seconds = 0;
  int universe_size = 0;
  bool survive_faults = false;
  bool outlives_failed_commands = false;  // a status other than 0 ends the job only if others may wait for that rank
};

// Fails with what is wrong, and how to put it right.
Options parse_options(std::vector<std::string> words);

// The first program's hosts, or else the batch system's, or else this one. The program then names none, since a
// hostfile may be a pipe that can be read only once.
std::vector<Host> take_job_hosts(Options& options);

std::string usage();

}  // namespace tutti::launcher
