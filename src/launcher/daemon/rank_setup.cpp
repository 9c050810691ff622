#include "launcher/daemon/rank_setup.hpp"

#include <fnmatch.h>

#include "launcher/daemon/redirect.hpp"

namespace tutti::launcher {
namespace {

std::optional<std::string> find_command(const wire::Program& program, const os::Environment& environment) {
  const char* own_path = std::getenv("PATH");
  const std::string path = fmt::format("{}:{}:.", program.search_path,
                                       environment.get("PATH").value_or(own_path ? own_path : "/usr/bin:/bin"));
  const std::string& command = program.arguments.front();
  if (auto found = os::find_executable(command, path, program.directory)) return found;
  return os::find_executable(command, path, program.fallback_directory);
}

// Tutti's own settings hold for the job, unless they are named.
os::Environment inherit(const std::vector<std::string>& withheld) {
  os::Environment environment = os::Environment::inherited();
  for (const std::string& pattern : withheld) {
    for (const std::string& entry : std::vector{environment.entries()}) {
      const std::string name = entry.substr(0, entry.find('='));
      const bool is_spared = pattern == "*" && name.starts_with("TUTTI_");
      if (!is_spared && fnmatch(pattern.c_str(), name.c_str(), 0) == 0) environment.unset(name);
    }
  }
  return environment;
}

}  // namespace

std::optional<os::ProcessSetup> prepare_program(const wire::Program& program) {
  os::Environment environment = inherit(program.withheld);
  // An outer launcher's variables would describe another job.
  for (const char* prefix : {"PMI_", "PMIX_RANK", "PMIX_NAMESPACE", "PMIX_SERVER_"}) environment.unset_prefix(prefix);
  environment.set("PWD", program.directory);
  environment.set_all(program.environment);

  auto executable = find_command(program, environment);
  if (!executable) return std::nullopt;
  os::ProcessSetup setup{.executable = std::move(*executable),
                         .arguments = program.arguments,
                         .environment = std::move(environment),
                         .directory = program.directory};
  redirect_libraries(setup.environment, files_in_command(setup));
  return setup;
}

void run_under_gdb(os::ProcessSetup& setup) {
  const auto gdb = os::find_executable("gdb", os::variable("PATH"));
  if (!gdb) fail(ErrorClass::no_such_file, "Cannot find gdb, which --gdb needs.");
  setup.arguments.front() = std::exchange(setup.executable, *gdb);
  setup.arguments.insert(setup.arguments.begin(), {"gdb", "-q", "--args"});
}

void announce(const RankNumbers& numbers, os::Environment& environment) {
  const std::pair<const char*, int> variables[] = {{"OMPI_COMM_WORLD_RANK", numbers.rank},
                                                   {"OMPI_COMM_WORLD_SIZE", numbers.size},
                                                   {"OMPI_COMM_WORLD_LOCAL_RANK", numbers.local_rank},
                                                   {"OMPI_COMM_WORLD_NODE_RANK", numbers.local_rank},
                                                   {"OMPI_COMM_WORLD_LOCAL_SIZE", numbers.local_size},
                                                   {"PMI_RANK", numbers.rank},
                                                   {"PMI_SIZE", numbers.size},
                                                   {"MPI_LOCALRANKID", numbers.local_rank},
                                                   {"MPI_LOCALNRANKS", numbers.local_size}};
  for (const auto& [name, value] : variables) environment.set(name, std::to_string(value));
}

// Every version needs this framework, and prints the name of a component that it cannot find.
void keep_open_mpi_from_running_alone(os::Environment& environment) {
  environment.set("OMPI_MCA_timer",
                  "[tutti: this program has an Open MPI of its own which cannot join this job. Link MPI "
                  "dynamically and let it see Tutti's folder; or set TUTTI_ALONE=on to run each rank by itself]");
}

}  // namespace tutti::launcher
