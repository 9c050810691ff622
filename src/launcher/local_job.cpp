#include "launcher/local_job.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "launcher/rank_setup.hpp"
#include "os/files.hpp"

namespace tutti::launcher {
namespace {

constexpr int kCannotRun = 126;  // a shell's statuses
constexpr int kNotFound = 127;
// A wrapper normally ends right after its program, and then its status tells more.
constexpr os::Nanoseconds kWrapperDelay = 2 * os::kSecond;
// For a filter that a rank left behind, such as tee, to write its last lines.
constexpr os::Nanoseconds kOutputDelay = 500 * os::kMillisecond;

bool is_crowded(const std::vector<os::CpuList>& bound, int ranks) {
  std::set<int> used;
  for (const os::CpuList& cpus : bound) used.insert(cpus.begin(), cpus.end());
  const int cpus = static_cast<int>(used.size());
  return ranks > cpus || (ranks > 1 && ranks > os::cpus_within_quota(cpus));
}

}  // namespace

LocalJob::LocalJob(HostServices& host, Launch launch) : host_{host}, launch_{std::move(launch)} {}

void LocalJob::start(int neighbours) {
  Started outcome{.job = id(), .node = host_.tree.node()};
  try {
    start_ranks(neighbours + (host_.tree.node() == 0 ? launch_.outside_ranks : 0));
  } catch (const Error& error) {
    outcome.status = error.kind == ErrorClass::no_such_file ? kNotFound : kCannotRun;
    outcome.error = error.detail;
  }
  host_.tree.send(kCoordinator, outcome);
}

void LocalJob::start_ranks(int neighbours) {
  const auto& nodes = launch_.node_by_host;
  const auto host = std::find(nodes.begin(), nodes.end(), host_.tree.node()) - nodes.begin();
  const std::vector<int> numbers = launch_.job.placement.ranks_on(static_cast<int>(host), launch_.job.size);
  const int count = static_cast<int>(numbers.size());
  const os::CpuList allowed = usable_cpus(launch_.binding);
  const std::vector<os::CpuList> bound = bind_ranks(
      launch_.binding, count, allowed, [&](os::HardwareLevel level) { return usable_objects(level, allowed); });
  const os::Descriptor memory = os::memory_file("tutti");
  const os::Descriptor description = os::memory_file("tutti-job", Encoder{}.put(launch_.job).bytes());
  const os::Descriptor no_input{open("/dev/null", O_RDONLY | O_CLOEXEC)};
  Rank::Mail mail{{.crowded = is_crowded(bound, count + neighbours)}, memory.get(), description.get()};

  int local = 0;
  int end = 0;
  for (const wire::Program& program : launch_.programs) {
    end += program.count;
    const int place = static_cast<int>(&program - launch_.programs.data());
    mail.welcome.app_number = program.app_number >= 0 ? program.app_number : place;
    mail.welcome.app_size = program.count;
    std::optional<os::ProcessSetup> setup;
    for (; local < count && numbers[local] < end; ++local) {
      if (!setup) setup = prepare_program(program);
      if (!setup) fail(ErrorClass::no_such_file, "Cannot find the program {}.", program.arguments.front());
      announce({numbers[local], launch_.job.size, local, count}, setup->environment);
      setup->streams[STDIN_FILENO] = no_input.get();
      setup->cpus = bound[local];
      start_rank(numbers[local], *setup, mail);
    }
  }
}

void LocalJob::start_rank(int number, os::ProcessSetup setup, const Rank::Mail& mail) {
  if (launch_.binding.report) {
    std::string text = fmt::format("tutti: rank {} on {} may use CPUs", number, os::host_name());
    for (const int cpu : setup.cpus) text += fmt::format(" {}", cpu);
    host_.output.send({.job = id(), .rank = number, .stream = STDERR_FILENO, .text = text + "\n"});
  }
  const os::Descriptor input = number == launch_.input_rank ? host_.input.open() : os::Descriptor{};
  if (input) setup.streams[STDIN_FILENO] = input.get();
  setup.group = group_ ? group_->id() : 0;
  setup.open_files = host_.open_files;
  const auto on_frame = [this, number](const wire::Frame& frame) { hear(number, frame); };
  Rank& rank = ranks_.try_emplace(number, id(), number, host_.output, on_frame).first->second;
  rank.start(std::move(setup), host_.socket_name, mail, launch_.to_terminal);
  rank_by_pid_[rank.pid()] = number;
  if (!group_) group_.emplace(rank.pid());
}

void LocalJob::watch(Poller& poller) {
  if (finished_) return;
  bool output_open = false;
  for (auto& entry : ranks_) {
    Rank& rank = entry.second;
    rank.watch(poller);
    output_open = output_open || rank.has_output_open();
    if (const auto time = rank.hung_up(); time && rank.stage() == Stage::in_use && !reported_.contains(entry.first)) {
      poller.at(*time + kWrapperDelay, [this, &entry] { report_exit(entry.first, RankExit::kUnknown); });
    }
  }
  if (running() == 0) poller.at(output_open ? last_exit_ + kOutputDelay : 0, [this] { finish(); });
}

void LocalJob::signal(int number) const {
  if (!group_) return;
  kill(-group_->id(), number);
  for (const auto& [ignored, rank] : ranks_) rank.signal(number, group_->id());
}

bool LocalJob::on_child_exit(pid_t pid, int wait_status) {
  const auto entry = rank_by_pid_.extract(pid);
  if (!entry) return false;
  ranks_.at(entry.mapped()).on_reaped();
  last_exit_ = os::now();
  report_exit(entry.mapped(), wait_status);
  return true;
}

void LocalJob::report_exit(int number, int wait_status) {
  if (!reported_.insert(number).second) return;
  Rank& rank = ranks_.at(number);
  rank.catch_up();
  // A shell that wraps the program turns its signal into an exit status.
  const bool killed = wait_status == RankExit::kUnknown || WTERMSIG(wait_status) == SIGKILL ||
                      WEXITSTATUS(wait_status) == 128 + SIGKILL;
  host_.tree.send(kCoordinator,
                  RankExit{id(), number, wait_status, rank.stage(), killed && host_.memory.kernel_killed_lately()});
}

void LocalJob::finish() {
  finished_ = true;
  group_.reset();
  for (auto& [number, rank] : ranks_) rank.catch_up();
  host_.tree.send(kCoordinator, JobDone{id(), host_.tree.node()});
}

int LocalJob::node_of(int rank) const {
  if (rank < 0 || rank >= launch_.job.size) fail(ErrorClass::rank, "The job has no rank {}.", rank);
  return launch_.node_by_host[launch_.job.placement.host_of(rank)];
}

void LocalJob::hear(int rank, const wire::Frame& frame) {
  switch (frame.kind) {
    case Kind::in_use:
      if (!std::exchange(joined_, true)) host_.tree.send(kCoordinator, Joined{id()});
      return;
    case Kind::abort: return host_.tree.send(kCoordinator, frame.as<wire::Abort>());
    case Kind::address: return on_address(frame.as<wire::Address>());
    case Kind::address_query: return ask_address(rank, frame.as<wire::AddressQuery>().rank);
    default:
      const auto note = frame.as<wire::Note>();
      return host_.tree.send(note.to < 0 ? kCoordinator : node_of(note.to), note);
  }
}

void LocalJob::ask_address(int asking_rank, int rank) {
  if (const auto known = addresses_.find(rank); known != addresses_.end()) {
    return deliver(asking_rank, wire::Frame::of(wire::Address{id(), rank, known->second}));
  }
  const int owner = node_of(rank);
  std::vector<int>& waiting = waiting_ranks_[rank];
  if (waiting.empty() && owner != host_.tree.node()) {
    host_.tree.send(owner, wire::AddressQuery{id(), rank, host_.tree.node()});
  }
  waiting.push_back(asking_rank);
}

void LocalJob::on_address_query(const wire::AddressQuery& query) {
  if (const auto known = addresses_.find(query.rank); known != addresses_.end()) {
    host_.tree.send(query.asking_node, wire::Address{id(), query.rank, known->second});
  } else {
    waiting_nodes_[query.rank].push_back(query.asking_node);
  }
}

void LocalJob::on_address(const wire::Address& address) {
  addresses_[address.rank] = address.record;
  if (const auto waiting = waiting_ranks_.extract(address.rank)) {
    for (const int rank : waiting.mapped()) deliver(rank, wire::Frame::of(address));
  }
  if (const auto waiting = waiting_nodes_.extract(address.rank)) {
    for (const int node : waiting.mapped()) host_.tree.send(node, address);
  }
}

void LocalJob::deliver(int rank, const wire::Frame& frame) {
  if (rank == wire::Note::kAllRanks) {
    for (auto& [number, each] : ranks_) each.send(frame);
  } else if (const auto found = ranks_.find(rank); found != ranks_.end()) {
    found->second.send(frame);
  }
}

std::pair<wire::Answer, int> LocalJob::claim(int rank) {
  const auto found = ranks_.find(rank);
  if (found == ranks_.end()) return {{.yes = true}, -1};
  found->second.catch_up();
  if (const os::Descriptor& mailbox = found->second.mailbox()) return {{.yes = true}, mailbox.get()};
  if (launch_.job.size == 1 || found->second.is_connected()) return {{.yes = true}, -1};
  return {{.text = fmt::format("Another MPI program has already run as rank {} of this job. Start each program with "
                               "an mpiexec of its own.",
                               rank)},
          -1};
}

}  // namespace tutti::launcher
