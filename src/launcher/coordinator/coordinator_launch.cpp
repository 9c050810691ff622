// The coordinator's first half: starting jobs.
#include <algorithm>
#include <csignal>

#include "base/error_of.hpp"
#include "base/settings.hpp"
#include "launcher/coordinator/coordinator.hpp"
#include "os/random.hpp"

namespace tutti::launcher {

Coordinator::Coordinator(Tree& tree, Options options)
    : tree_{tree},
      options_{std::move(options)},
      nodes_{{os::host_name()}},
      node_by_name_{{os::host_name(), 0}},
      kill_delay_{setting("TUTTI_KILL_DELAY").number() * os::kSecond} {
  hosts_ = take_job_hosts(options_);
  if (options_.timeout_seconds > 0) timeout_at_ = os::now() + options_.timeout_seconds * os::kSecond;
}

void Coordinator::start_first_job() {
  if (options_.mapping.per_object == 0) return launch_first_job();
  for (const Host& host : hosts_) {
    const int node = node_for(is_this_host(host.name) ? os::host_name() : host.name);
    uncounted_.emplace(node, host.name);
    tree_.send(node, Census{options_.binding, options_.mapping.counted, node});
  }
}

void Coordinator::on_census(const Census& census) {
  const auto host = uncounted_.extract(census.node);
  options_.mapping.objects_by_host[host.mapped()] = census.count;
  if (census.count == 0)
    end_all(2, fmt::format("host {} has no hardware of the level that ranks are counted by, or lacks hwloc",
                           host.mapped()));
  if (!uncounted_.empty() || ending_) return;
  if (const auto error = error_of([this] { launch_first_job(); })) end_all(2, error->detail);
}

void Coordinator::launch_first_job() {
  const Launch order{.binding = options_.binding,
                     .input_rank = options_.input_rank,
                     .input_to_all = options_.input_to_all,
                     .debugged_rank = options_.debugged_rank};
  launch(options_.programs, order, hosts_);
}

void Coordinator::serve_parent(Connection line) {
  parent_ = std::move(line);
  parent_pid_ = getppid();
  jobs_launched_ = 1;
}

Coordinator::Job& Coordinator::launch(std::vector<wire::Program> programs, Launch order,
                                      const std::vector<Host>& hosts) {
  const Layout layout = lay_out(programs, hosts, jobs_launched_ == 0 ? options_.mapping : Mapping{});
  wire::JobDescription& description = order.job;
  description.id = os::random_value<JobId>();
  description.size = static_cast<int>(layout.host_by_rank.size());
  if (order.input_rank >= description.size) {
    fail(ErrorClass::arg, "--stdin or --gdb names rank {}, but the job has {} ranks.", order.input_rank,
         description.size);
  }
  int processes = description.size + (parent_.is_open() ? 1 : 0);
  for (const auto& [id, job] : jobs_) processes += static_cast<int>(std::ranges::count(job.ended, false));
  description.universe_size =
      options_.universe_size > 0 ? options_.universe_size : std::max(processes, count_slots(hosts_, options_.mapping));
  description.secret = os::random_value<wire::Secret>();
  description.survives_faults = options_.survive_faults;
  description.placement = wire::Placement{layout.host_by_rank};
  for (const std::string& host : layout.hosts) {
    description.host_names.push_back(host.substr(host.find('@') + 1));
    order.node_by_host.push_back(node_for(host));
  }
  const std::vector<std::string>& shared = options_.environment.entries();
  for (wire::Program& program : programs) {
    program.environment.insert(program.environment.begin(), shared.begin(), shared.end());
  }
  order.programs = std::move(programs);
  order.awaits_welcome =
      layout.hosts.size() > 1 || order.programs.size() > 1 || mixes_machines_ || DebuggerTable::is_wanted();
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) order.terminal = size;
  std::vector<int> readers = order.input_to_all ? order.node_by_host : std::vector<int>{};
  if (order.input_rank >= 0) readers = {order.node_by_host[description.placement.host_of(order.input_rank)]};
  order.lends_terminal = order.input_rank >= 0 && readers[0] == 0 && Console::has_terminal();
  for (const int node : order.lends_terminal ? std::vector<int>{} : readers) console_.forward_input_to(node);
  if (jobs_launched_ == 0) debugger_table_.expect(description, order.programs);
  order.outside_ranks = parent_.is_open() ? 1 : 0;
  tree_.send(kEveryNode, order);

  const std::set<int> nodes{order.node_by_host.begin(), order.node_by_host.end()};
  return jobs_[description.id] = {.number = jobs_launched_++,
                                  .description = description,
                                  .node_by_host = order.node_by_host,
                                  .busy_nodes = nodes,
                                  .starting_nodes = nodes,
                                  .ended = std::vector<bool>(description.size),
                                  .has_several_programs = order.programs.size() > 1};
}

int Coordinator::node_for(const std::string& host) {
  const auto [entry, is_new] = node_by_name_.try_emplace(host, nodes_.size());
  const int node = entry->second;
  if (is_new) {
    nodes_.push_back({host, nodes_[tree_.parent_of(node)].lost});
    tree_.send(tree_.parent_of(node), StartDaemon{node, host});
  }
  if (nodes_[node].lost) fail(ErrorClass::spawn, "Host {} is lost, or the host through which it is reached.", host);
  return node;
}

// The hosts that have slots left, with only those. If there are none, all that are not lost.
std::vector<Host> Coordinator::hosts_by_free_slots() const {
  std::vector<int> running(nodes_.size());
  running[0] = parent_.is_open() ? 1 : 0;
  for (const auto& [id, job] : jobs_) {
    for (int rank = 0; rank < job.description.size; ++rank) {
      running[job.node_by_host[job.description.placement.host_of(rank)]] += !job.ended[rank];
    }
  }
  std::vector<Host> alive;
  std::vector<Host> free;
  for (const Host& host : hosts_) {
    const auto node = node_by_name_.find(is_this_host(host.name) ? nodes_.front().host : host.name);
    const bool started = node != node_by_name_.end();
    if (started && nodes_[node->second].lost) continue;
    alive.push_back(host);
    const int slots = host.slots - (started ? running[node->second] : 0);
    if (slots > 0) free.push_back({host.name, slots});
  }
  if (alive.empty()) fail(ErrorClass::spawn, "Every host of the job is lost.");
  return free.empty() ? alive : free;
}

void Coordinator::spawn(wire::Spawn request, Asker asker) {
  if (ending_) fail(ErrorClass::spawn, "The job is ending.");
  std::erase_if(request.programs, [](const wire::Program& program) { return program.count <= 0; });
  if (request.programs.empty()) return tree_.answer(asker, true, "0");
  for (wire::Program& program : request.programs) program.withheld = options_.withheld;
  // The cores are already shared out among the first job's ranks.
  const Binding binding{.mode = Binding::Mode::none, .cpus = options_.binding.cpus};
  const Launch order{.job = {.parent_port = request.parent_port}, .binding = binding};
  launch(std::move(request.programs), order, hosts_by_free_slots()).spawner = asker;
}

void Coordinator::on_started(Job& job, const Started& news) {
  job.starting_nodes.erase(news.node);
  if (news.status != 0) {
    const std::string why = fmt::format("on {}: {}", nodes_[news.node].host, news.error);
    if (job.number == 0) return end_all(news.status, "cannot start the job " + why);
    return cancel_spawn(job, "Cannot spawn " + why);
  }
  if (job.number == 0) debugger_table_.add(news);
  job.machines.insert(news.machines.begin(), news.machines.end());
  if (!job.starting_nodes.empty()) return;
  mixes_machines_ |= job.machines.size() > 1 && (job.node_by_host.size() > 1 || job.has_several_programs);
  if (job.number == 0) debugger_table_.publish();
  tree_.send(kEveryNode, WelcomeRanks{job.description.id, mixes_machines_});
  if (job.spawner) {
    tree_.answer(*job.spawner, true, std::to_string(job.description.size));
    job.spawner.reset();
  }
}

void Coordinator::cancel_spawn(Job& job, std::string why) {
  job.cancelled = true;
  tree_.send(kEveryNode, Signal{job.description.id, SIGKILL});
  if (job.spawner) tree_.answer(*job.spawner, false, std::move(why));
  job.spawner.reset();
}

}  // namespace tutti::launcher
