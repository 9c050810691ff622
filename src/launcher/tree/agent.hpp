#pragma once

#include <string>
#include <vector>

#include "launcher/tree/orders.hpp"
#include "os/process.hpp"

// How a daemon gets onto another host. Where it can, it talks to its parent through the agent's standard input and
// output, so that no port is opened. Otherwise see callback.hpp.
namespace tutti::launcher {

// The root's configuration, from the settings and the batch system.
Configure choose_agent();

// One Slurm step for all: a step for each host would not scale, and on Slingshot would give each a network of its own.
std::vector<std::string> step_command(const std::vector<std::string>& hosts);
// Without the variables that srun would take for options.
os::Environment step_environment();

// For any other agent. PBS's pass on no input, and need the path of an invitation.
bool passes_input(const std::string& agent);
std::vector<std::string> agent_command(const std::string& agent, const std::string& host,
                                       const std::string& invitation);

// The variables that another host's ranks should see too.
std::vector<std::string> portable_environment(const std::string& agent);

// The line with which a daemon starts its output, after whatever a login script prints.
inline constexpr std::string_view kGreetingWord = "tutti-daemon:";
std::string greeting();

}  // namespace tutti::launcher
