#include "launcher/tree/agent.hpp"

#include <algorithm>
#include <climits>
#include <functional>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "os/installation.hpp"
#include "os/process.hpp"
#include "wire/contact.hpp"

namespace tutti::launcher {

namespace {

std::string own_command() { return os::installation_prefix() + "/bin/mpiexec"; }

std::string_view program_of(const std::string& agent) { return os::base_name(split(agent, kBlanks).at(0)); }

// Sites with a batch system often forbid ssh.
std::string agent_of_batch_system() {
  if (!os::variable("SLURM_JOB_ID").empty()) return "srun";
  constexpr std::pair<const char*, const char*> kAgents[]{
      {"PBS_JOBID", "pbs_tmrsh"}, {"PBS_JOBID", "pbsdsh"}, {"LSB_JOBID", "blaunch"}, {"PE_HOSTFILE", "qrsh"}};
  for (const auto& [sign, agent] : kAgents) {
    if (!os::variable(sign).empty() && os::find_executable(agent, os::variable("PATH"))) return agent;
  }
  return "ssh";
}

// From srun(1), "Input environment variables". sbatch and salloc leave many of them for the job's own steps.
bool is_option_of_srun(std::string_view entry) {
  constexpr std::string_view kStarts[]{
      "BCAST",         "CPUS_PER_",   "CPU_BIND", "DIST",      "EXACT",         "EXCLUSIVE", "EXPORT_ENV",
      "GPUS_PER_TASK", "GPU_BIND",    "HINT",     "HOSTFILE",  "KILL_BAD_EXIT", "LABELIO",   "MEM_BIND",
      "MPI_TYPE",      "NPROCS",      "NTASKS",   "OPEN_MODE", "STDERRMODE",    "STDINMODE", "STDOUTMODE",
      "TASK_EPILOG",   "TASK_PROLOG", "THREADS",  "TRES_BIND", "TRES_PER_TASK", "WAIT"};
  constexpr std::string_view kSlurm = "SLURM_";
  const auto begins_with = [&](std::string_view start) { return entry.substr(kSlurm.size()).starts_with(start); };
  return entry.starts_with("SRUN_") || (entry.starts_with(kSlurm) && std::ranges::any_of(kStarts, begins_with));
}

}  // namespace

Configure choose_agent() {
  std::string agent{trim(setting("TUTTI_LAUNCH_AGENT").text())};
  if (agent == "auto" || agent.empty()) agent = agent_of_batch_system();
  // A batch system reaches every host itself, and only from the first.
  const bool is_flat =
      agent == "srun" || !passes_input(agent) || program_of(agent) == "blaunch" || program_of(agent) == "qrsh";
  return {.node = 0,
          .fanout = is_flat ? INT_MAX : static_cast<int>(setting("TUTTI_LAUNCH_FANOUT").number()),
          .agent = agent};
}

std::vector<std::string> step_command(const std::vector<std::string>& hosts) {
  std::string list;
  for (const std::string& host : hosts) list += (list.empty() ? "" : ",") + host;
  const std::string count = std::to_string(hosts.size());
  return {"srun",
          "--nodes=" + count,
          "--ntasks=" + count,
          "--ntasks-per-node=1",
          "--nodelist=" + list,
          "--mpi=none",
          "--overlap",
          "--whole",

          "--no-kill",
          "--kill-on-bad-exit=0",
          "--wait=0",
          "--export=ALL",
          "--input=all",
          "--quiet",
          own_command(),
          "--daemon-of-step"};
}

os::Environment step_environment() {
  os::Environment environment = os::Environment::inherited();
  for (const std::string& entry : portable_environment("srun")) environment.unset(entry.substr(0, entry.find('=')));
  environment.set("SLURM_EXTERNAL_LAUNCHER", "1");  // from 23.11, the step then gets all of the job's resources
  return environment;
}

bool passes_input(const std::string& agent) {
  return program_of(agent) != "pbs_tmrsh" && program_of(agent) != "pbsdsh";
}

std::vector<std::string> agent_command(const std::string& agent, const std::string& host,
                                       const std::string& invitation) {
  std::vector<std::string> command;
  for (const std::string_view word : split(agent, kBlanks)) command.emplace_back(word);
  if (os::base_name(command.front()) == "ssh") {
    // The agent runs outside the terminal's process group, where a password prompt would stop it in silence.
    command.insert(command.end(), {"-T", "-x", "-o", "BatchMode=yes", "-o", "ConnectTimeout=20"});
  }
  if (program_of(agent) == "qrsh") command.emplace_back("-inherit");
  if (program_of(agent) == "pbsdsh") command.emplace_back("-h");
  command.push_back(host);
  if (passes_input(agent)) {
    command.push_back("exec " + shell_quote(own_command()) + " --daemon");
  } else {
    command.insert(command.end(), {own_command(), "--daemon-invited", invitation, host});  // PBS runs no shell
  }
  return command;
}

std::vector<std::string> portable_environment(const std::string& agent) {
  os::Environment environment = os::Environment::inherited();
  if (agent == "srun") {
    // It carries the rest itself, and sets each host's own variables.
    std::vector<std::string> entries = environment.entries();
    std::erase_if(entries, std::not_fn(is_option_of_srun));
    return entries;
  }
  for (const char* name : {"HOST", "HOSTNAME", "DISPLAY", "XAUTHORITY", "KRB5CCNAME", "DBUS_SESSION_BUS_ADDRESS",
                           "XDG_RUNTIME_DIR", "XDG_SESSION_ID"}) {
    environment.unset(name);
  }
  environment.unset_prefix("SSH_");
  return environment.entries();
}

std::string greeting() { return fmt::format("{} {}", kGreetingWord, wire::describe_build()); }

}  // namespace tutti::launcher
