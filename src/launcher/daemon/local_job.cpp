#include "launcher/daemon/local_job.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "base/error_of.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "launcher/daemon/gpus.hpp"
#include "launcher/daemon/rank_setup.hpp"
#include "launcher/daemon/redirect.hpp"
#include "os/files.hpp"

namespace tutti::launcher {
namespace {

constexpr int kCannotRun = 126;  // a shell's statuses
constexpr int kNotFound = 127;
// A wrapper normally ends right after its program, and then its status tells more.
constexpr os::Nanoseconds kWrapperDelay = 2 * os::kSecond;
// How long the ranks' children may be silent and still hold their output open: those that have left the job's process
// group, as daemons do, and the others.
constexpr os::Nanoseconds kDetachedDelay = 500 * os::kMillisecond;
constexpr os::Nanoseconds kChildDelay = 5 * os::kSecond;
constexpr os::Nanoseconds kBetweenLooks = 20 * os::kMillisecond;

}  // namespace

LocalJob::LocalJob(HostServices& host, Launch launch, AddressBook& addresses)
    : host_{host}, launch_{std::move(launch)}, addresses_{addresses} {}

void LocalJob::start(int neighbours) {
  Started outcome{.job = id(), .node = host_.tree.node()};
  try {
    start_ranks(neighbours + (host_.tree.node() == 0 ? launch_.outside_ranks : 0));
  } catch (const Error& error) {
    outcome.status = error.kind == ErrorClass::no_such_file ? kNotFound : kCannotRun;
    outcome.error = error.detail;
  }
  for (const auto& [pid, rank] : rank_by_pid_) outcome.processes.push_back({rank, pid});
  outcome.executables = std::move(executables_);
  machines_.erase(0);
  outcome.machines.assign(machines_.begin(), machines_.end());
  host_.tree.send(kCoordinator, outcome);
}

void LocalJob::start_ranks(int neighbours) {
  const auto& nodes = launch_.node_by_host;
  const auto own = std::find(nodes.begin(), nodes.end(), host_.tree.node()) - nodes.begin();
  const std::vector<int> numbers = launch_.job.placement.ranks_on(static_cast<int>(own), launch_.job.size);
  const int count = static_cast<int>(numbers.size());
  const int gpus_each = launch_.binding.gpus_per_rank;
  const bool needs_map =
      count > 1 || gpus_each > 0 || launch_.binding.mode >= Binding::Mode::to_level || is_host_made_up();
  const host::Map map = needs_map ? host_map(nodes.size() > 1 || gpus_each > 0) : host::Map{};
  const std::vector<os::CpuList> bound = bind_ranks(launch_.binding, numbers, map.within(usable_cpus(launch_.binding)));
  const auto seating = host::Seating::of(map, bound, neighbours);
  mail_ = {os::memory_file("tutti"), os::memory_file("tutti-job", Encoder{}.put(launch_.job).put(seating).bytes())};
  const os::Descriptor no_input{open("/dev/null", O_RDONLY | O_CLOEXEC)};

  const MemoryPolicy memory_policy{launch_.binding};
  std::optional<GpuDealer> gpus;
  int local = 0;
  int end = 0;
  for (const wire::Program& program : launch_.programs) {
    end += program.count;
    const int place = static_cast<int>(&program - launch_.programs.data());
    const wire::Welcome welcome{.app_number = program.app_number >= 0 ? program.app_number : place,
                                .app_size = program.count};
    std::optional<os::ProcessSetup> setup;
    for (; local < count && numbers[local] < end; ++local) {
      if (!setup) setup = prepare_program(program);
      if (!setup) fail(ErrorClass::no_such_file, "Cannot find the program {}.", program.arguments.front());
      announce({numbers[local], launch_.job.size, local, count}, setup->environment);
      setup->streams[STDIN_FILENO] = no_input.get();
      if (gpus_each > 0 && !gpus) gpus.emplace(map, setup->environment, count, gpus_each);
      const std::string own_gpus = gpus ? gpus->deal(bound[local], setup->environment) : "";
      if (launch_.binding.report) report_binding(numbers[local], bound[local], own_gpus);
      if (!map.is_made_up) setup->cpus = bound[local];
      start_rank(numbers[local], *setup, welcome);
    }
    executables_.push_back(setup ? setup->executable : "");
    if (!setup || !launch_.awaits_welcome) continue;
    for (const std::string& file : files_in_command(*setup)) machines_.insert(os::machine_of(file));
  }
  if (!launch_.awaits_welcome) mail_.reset();
}

void LocalJob::welcome(bool mixes_machines) {
  if (!mail_) return;
  const std::optional<Error> error = error_of([&] {
    for (auto& [number, rank] : ranks_) rank.fill_mailbox(*mail_, mixes_machines);
  });
  mail_.reset();
  if (error) host_.tree.send(kCoordinator, Started{id(), host_.tree.node(), kCannotRun, error->detail});
}

void LocalJob::report_binding(int number, const os::CpuList& cpus, const std::string& gpus) {
  std::string text = fmt::format("tutti: rank {} on {} may use CPUs", number, os::host_name());
  for (const int cpu : cpus) text += fmt::format(" {}", cpu);
  if (!gpus.empty()) text += " and GPUs " + gpus;
  host_.output.send({.job = id(), .rank = number, .stream = STDERR_FILENO, .text = text + "\n"});
}

void LocalJob::start_rank(int number, os::ProcessSetup setup, wire::Welcome welcome) {
  if (number == launch_.debugged_rank) run_under_gdb(setup);
  const bool reads = number == launch_.input_rank || launch_.input_to_all;
  setup.leaves_terminal = reads && launch_.lends_terminal;
  if (setup.leaves_terminal) setup.streams[STDIN_FILENO] = STDIN_FILENO;
  const os::Descriptor input = reads && !setup.leaves_terminal ? host_.input.open() : os::Descriptor{};
  if (input) setup.streams[STDIN_FILENO] = input.get();
  setup.group = group_ ? group_->id() : 0;
  setup.open_files = host_.open_files;
  const auto on_frame = [this, number](const wire::Frame& frame) { hear(number, frame); };
  Rank::PmiHandler on_pmi = [this, number, app = welcome.app_number](const wire::PmiLine& request) {
    hear_pmi(number, app, request);
  };
  if (launch_.job.size == 1 || setting("TUTTI_ALONE").flag()) {
    on_pmi = nullptr;
  } else {
    keep_open_mpi_from_running_alone(setup.environment);
  }
  Rank& rank = ranks_.try_emplace(number, id(), number, host_.output, on_frame, on_pmi).first->second;
  rank.start(std::move(setup), host_.socket_name, welcome, launch_.terminal);
  rank_by_pid_[rank.pid()] = number;
  if (!group_) group_.emplace(rank.pid());
  if (!launch_.awaits_welcome) rank.fill_mailbox(*mail_, false);
}

void LocalJob::watch(EventLoop& loop) {
  if (finished_) return;
  for (auto& entry : ranks_) {
    Rank& rank = entry.second;
    rank.watch(loop);
    if (const auto time = rank.hung_up(); time && rank.stage() == Stage::in_use && !reported_.contains(entry.first)) {
      loop.at(*time + kWrapperDelay, [this, &entry] { report_exit(entry.first, RankExit::kUnknown); });
    }
  }
  const bool is_open = std::ranges::any_of(ranks_, [](const auto& entry) { return entry.second.has_output_open(); });
  if (std::exchange(was_open_, is_open) != is_open) next_look_ = 0;
  if (running() == 0) loop.at(next_look_, [this] { look_at_children(); });
}

void LocalJob::look_at_children() {
  const os::Nanoseconds now = os::now();
  next_look_ = now + kBetweenLooks;
  os::Nanoseconds last_line = last_exit_;
  for (const auto& [number, rank] : ranks_) {
    last_line = std::max(last_line, rank.last_line());
  }
  const ProcessGroup::Remnant remnant =
      group_ && !is_ending_ ? group_->remnant(host_.input.inode()) : ProcessGroup::Remnant::none;
  if (remnant == ProcessGroup::Remnant::filter) return;
  if (!was_open_) return finish();
  if (remnant == ProcessGroup::Remnant::none) return now - last_exit_ < kDetachedDelay ? void() : finish();
  if (now - last_line < kChildDelay || !host_.output.has_room()) return;
  const std::string text = fmt::format(
      "tutti: ending the children that ranks on {} left behind, which hold the job's output open but have "
      "printed nothing for {} s\n  Wait for them in the rank's script, or detach them with setsid.\n",
      os::host_name(), kChildDelay / os::kSecond);
  host_.output.send({.job = id(), .rank = ranks_.begin()->first, .stream = STDERR_FILENO, .text = text});
  finish();
}

void LocalJob::signal_rank(int rank, int number) const {
  if (const auto found = ranks_.find(rank); found != ranks_.end()) found->second.signal(number, -1);
}

void LocalJob::signal(int number) {
  is_ending_ |= number == SIGKILL;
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

void LocalJob::note_joining(int rank, bool through_pmi) {
  if (!std::exchange(joined_[through_pmi], true)) host_.tree.send(kCoordinator, Joined{id(), rank, through_pmi});
}

void LocalJob::hear_pmi(int rank, int app_number, const wire::PmiLine& request) {
  const std::string_view command = request.get("cmd");
  note_joining(rank, true);
  if (auto answer = pmi_.answer(request, app_number)) return ranks_.at(rank).answer_pmi(std::move(*answer));
  if (command == "barrier_in") {
    if (++in_pmi_fence_ == ranks_.size()) host_.tree.send(kCoordinator, PmiFence{id(), pmi_.take_news()});
    return;
  }
  if (command.empty() && request.get("mcmd").empty()) return;  // a further line of a request that has been refused
  if (command != "abort") {
    const std::string text = fmt::format(
        "tutti: rank {} on {} has an MPI library of its own, which asks for {}{}\n  mpiexec does that only for Tutti. "
        "Link MPI dynamically.\n",
        rank, os::host_name(), printable(command), printable(request.get("mcmd")));
    host_.output.send({.job = id(), .rank = rank, .stream = STDERR_FILENO, .text = text});
  }
  const auto code = parse_integer(request.get("exitcode")).value_or(1);
  host_.tree.send(kCoordinator, wire::Abort{code % 256 == 0 && code != 0 ? 1 : static_cast<int>(code & 0xff)});
}

void LocalJob::end_pmi_fence(const PmiFence& fence) {
  pmi_.learn(fence.news);
  in_pmi_fence_ = 0;
  for (auto& [number, rank] : ranks_) rank.answer_pmi("cmd=barrier_out rc=0");
}

void LocalJob::hear(int rank, const wire::Frame& frame) {
  switch (frame.kind) {
    case Kind::in_use: return note_joining(rank, false);
    case Kind::abort: return host_.tree.send(kCoordinator, frame.as<wire::Abort>());
    case Kind::address: return addresses_.publish(rank, frame.as<wire::Address>().record);
    case Kind::address_query: return addresses_.look_up(rank, frame.as<wire::AddressQuery>().rank);
    default:
      const auto note = frame.as<wire::Note>();
      return host_.tree.send(note.to < 0 ? kCoordinator : node_of(note.to), note);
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
