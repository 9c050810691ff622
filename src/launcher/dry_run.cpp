#include "launcher/dry_run.hpp"

#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/daemon/gpus.hpp"
#include "wire/placement.hpp"

namespace tutti::launcher {
namespace {

// A letter for each hardware thread, with a blank between cores and brackets round sockets.
std::string draw_cpus(const host::Map& map, const os::CpuList& own) {
  std::string picture;
  const auto& sockets = map.objects(host::Level::package);
  for (const os::CpuList& socket : sockets.empty() ? map.objects(host::Level::machine) : sockets) {
    picture += '[';
    for (const host::Map part = map.within(socket); const os::CpuList& core : part.objects(host::Level::core)) {
      for (const int cpu : core) picture += std::ranges::binary_search(own, cpu) ? '#' : '.';
      picture += ' ';
    }
    picture.back() = ']';
  }
  return picture;
}

std::string list_cpus(const os::CpuList& cpus) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    text += fmt::format("{}{}", text.empty() ? "" : ",", cpus[first]) +
            (last > first ? fmt::format("-{}", cpus[last]) : "");
  }
  return text;
}

}  // namespace

std::string draw_job(Options options) {
  const Binding& binding = options.binding;
  const std::vector<Host> hosts = take_job_hosts(options);
  const host::Map& map = host_map(binding.gpus_per_rank > 0);
  const host::Map usable = map.within(usable_cpus(binding));
  const host::Map whole = map.objects(host::Level::machine).empty() ? usable : map;
  options.mapping.objects_by_host[""] = std::max(static_cast<int>(usable.objects(options.mapping.counted).size()), 1);
  const Layout layout = lay_out(options.programs, hosts, options.mapping);
  std::vector<std::vector<int>> ranks_by_host(layout.hosts.size());
  for (int rank = 0; const int host : layout.host_by_rank) ranks_by_host[host].push_back(rank++);
  std::map<int, std::string> commands;  // by their last ranks
  for (int end = 0; const wire::Program& program : options.programs)
    commands[(end += program.count) - 1] = program.arguments.front();

  std::string text;
  for (std::size_t host = 0; const std::vector<int>& ranks : ranks_by_host) {
    const std::string& name = layout.hosts[host++];
    text += fmt::format("{}{}\n", name, is_this_host(name) ? "" : ", if it is like this host");
    os::Environment environment = os::Environment::inherited();
    environment.set_all(options.environment.entries());
    std::optional<GpuDealer> gpus;
    if (binding.gpus_per_rank > 0)
      gpus.emplace(map, environment, static_cast<int>(ranks.size()), binding.gpus_per_rank);
    std::vector<std::vector<std::string>> rows;
    for (const os::CpuList& cpus : bind_ranks(binding, ranks, usable)) {
      const int rank = ranks[rows.size()];
      rows.push_back({fmt::format("  rank {}", rank), draw_cpus(whole, cpus), "CPUs " + list_cpus(cpus)});
      if (gpus) rows.back().push_back("GPUs " + gpus->deal(cpus, environment));
      rows.back().push_back(commands.lower_bound(rank)->second);
    }
    text += align_columns(rows);
  }
  return text;
}

}  // namespace tutti::launcher
