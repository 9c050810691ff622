// The coordinator's second half: following jobs to their end.
#include "launcher/coordinator/coordinator.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>

#include "launcher/signals.hpp"

namespace tutti::launcher {
namespace {

// After SIGKILL, for hosts that do not answer and processes that are stuck in the kernel.
constexpr os::Nanoseconds kLastWait = 3 * os::kSecond;

std::string time_stamp() {
  std::array<char, 32> text{};
  const std::time_t now = std::time(nullptr);
  return {text.data(), std::strftime(text.data(), text.size(), "[%F %T] ", std::localtime(&now))};
}

}  // namespace

void Coordinator::handle(const wire::Frame& frame) {
  switch (frame.kind) {
    case Kind::input_taken: return console_.on_input_taken(frame.as<InputTaken>());
    case Kind::census: return on_census(frame.as<Census>());
    case Kind::host_news: return on_host_news(frame.as<HostNews>());
    case Kind::question: return on_question(frame.as<Question>());
    case Kind::abort: return end_all(frame.as<wire::Abort>().status, {});
    default: break;
  }
  const auto found = jobs_.find(Decoder{frame.body}.get<JobId>());  // the other messages all start with it
  if (found == jobs_.end()) return;
  Job& job = found->second;
  switch (frame.kind) {
    case Kind::output: return on_output(job, frame.as<Output>());
    case Kind::started: return on_started(job, frame.as<Started>());
    case Kind::joined: return on_joined(job, frame.as<Joined>());
    case Kind::pmi_fence: return on_pmi_fence(job, frame.as<PmiFence>());
    case Kind::rank_exit: return on_rank_exit(job, frame.as<RankExit>());
    case Kind::job_done: return on_node_done(job, frame.as<JobDone>().node);
    default: return on_note(frame.as<wire::Note>());
  }
}

void Coordinator::on_question(const Question& question) {
  try {
    if (question.frame.kind == Kind::spawn) return spawn(question.frame.as<wire::Spawn>(), question.asker);
    if (question.frame.kind == Kind::status) {
      return on_status_request(question.frame.as<wire::StatusRequest>(), question.asker);
    }
    names_.serve(question.frame.as<wire::NameRequest>(), question.asker);
  } catch (const Error& error) {
    tree_.answer(question.asker, false, error.detail);
  }
}

void Coordinator::on_output(const Job& job, Output output) {
  const OutputStyle& style = options_.output;
  const std::string rank =
      job.number == 0 ? std::to_string(output.rank) : fmt::format("{}.{}", job.number, output.rank);
  const std::string& host = host_of(job, output.rank);
  if (style.merges_errors) output.stream = STDOUT_FILENO;
  const std::string& file = output.stream == STDOUT_FILENO ? style.output_file : style.errors_file;
  const std::string tag = (style.has_time ? time_stamp() : "") + fill_pattern(style.tag, rank, host);
  if (file.empty()) return console_.print(output, tag);
  tree_.send(output.node, OutputTaken{output.text.size()});
  try {
    files_.append(fill_pattern(file, rank, host), std::move(output), tag);
  } catch (const Error& error) {
    end_all(1, error.detail);
  }
}

void Coordinator::on_note(const wire::Note& note) {
  if (note.to == wire::Note::kAllRanks) tree_.send(kEveryNode, note);
  if (note.to == wire::Note::kLauncher) status_board_.on_note(note);
}

void Coordinator::on_pmi_fence(Job& job, PmiFence fence) {
  std::ranges::move(fence.news, std::back_inserter(job.pmi_news));
  if (++job.hosts_in_pmi_fence < job.node_by_host.size()) return;
  job.hosts_in_pmi_fence = 0;
  tree_.send(kEveryNode, PmiFence{fence.job, std::exchange(job.pmi_news, {})});
}

void Coordinator::on_joined(Job& job, const Joined& news) {
  if (job.joined && job.joined->through_pmi != news.through_pmi) {
    const auto [ours, theirs] =
        news.through_pmi ? std::pair{job.joined->rank, news.rank} : std::pair{news.rank, job.joined->rank};
    end_all(1, fmt::format("{}runs on Tutti, but {}has an MPI library of its own, so they cannot form one job\n"
                           "Link MPI dynamically, and in a container mount Tutti's folder.",
                           name_of(job, ours), name_of(job, theirs)));
  }
  job.joined = news;
  for (const auto& [rank, verdict] : std::exchange(job.absentees, {})) fail_rank(job, rank, verdict);
}

void Coordinator::on_rank_exit(Job& job, const RankExit& exit) {
  job.ended[exit.rank] = true;
  if (ending_ || job.cancelled) return;
  Verdict verdict = judge(exit);
  if (options_.outlives_failed_commands && exit.stage != Stage::in_use && WIFEXITED(exit.wait_status)) {
    if (verdict.harm == Verdict::Harm::only_status) return;
    if (verdict.harm == Verdict::Harm::strands_others) verdict.harm = Verdict::Harm::if_others_join;
  }
  switch (verdict.harm) {
    case Verdict::Harm::none: return;
    case Verdict::Harm::only_status:
      if (status_) return;
      status_ = verdict.status;
      return console_.report(name_of(job, exit.rank) + verdict.text);
    case Verdict::Harm::if_others_join:
      // A spawned job's parent waits for it, even if none of its ranks joins.
      if (!job.joined && job.number == 0) return job.absentees.push_back({exit.rank, verdict});
      [[fallthrough]];
    case Verdict::Harm::strands_others: return fail_rank(job, exit.rank, verdict);
  }
}

void Coordinator::fail_rank(Job& job, int rank, const Verdict& verdict) {
  const std::string what = name_of(job, rank) + verdict.text;
  if (!options_.survive_faults) return end_all(verdict.status, what);
  console_.report(what + "\nThe other ranks go on.");
  lose_rank(job, rank, verdict.status);
}

void Coordinator::lose_rank(Job& job, int rank, int status) {
  job.ended[rank] = true;
  if (job.lost_ranks++ == 0) job.first_loss_status = status;
  if (job.lost_ranks == job.description.size && !status_) status_ = job.first_loss_status;
  tree_.send(kEveryNode, wire::RankLost{job.description.id, rank});
}

void Coordinator::on_node_done(Job& job, int node) {
  job.busy_nodes.erase(node);
  if (!job.busy_nodes.empty()) return;
  const JobId id = job.description.id;
  tree_.send(kEveryNode, JobDone{id});
  jobs_.erase(id);
}

void Coordinator::on_host_news(const HostNews& news) {
  const std::string text = fmt::format("host {} {}", nodes_[news.node].host, news.text);
  if (news.state != HostNews::State::lost) {
    if (!ending_) console_.report(text);
    return;
  }
  if (!uncounted_.empty()) end_all(1, text);
  for (int node = news.node; node < std::ssize(nodes_); ++node) {
    if (!tree_.is_under(node, news.node)) continue;
    nodes_[node].lost = true;
    const std::string why =
        node == news.node ? text : fmt::format("host {} was reached through {}", nodes_[node].host, text);
    for (auto next = jobs_.begin(); next != jobs_.end();) {
      Job& job = next++->second;  // which may be erased
      if (job.busy_nodes.contains(node)) on_host_lost(job, node, why);
    }
  }
}

void Coordinator::on_host_lost(Job& job, int node, const std::string& why) {
  if (job.spawner || job.cancelled) {
    cancel_spawn(job, "Cannot spawn: " + why);
  } else if (ending_ || !options_.survive_faults || job.starting_nodes.contains(node)) {
    end_all(1, why);
  } else {
    console_.report(why + "\nThe other hosts' ranks go on.");
    for (int rank = 0; rank < job.description.size; ++rank) {
      if (!job.ended[rank] && job.node_by_host[job.description.placement.host_of(rank)] == node)
        lose_rank(job, rank, 1);
    }
  }
  on_node_done(job, node);
}

void Coordinator::on_parent_frame(const wire::Frame& frame) {
  if (frame.kind == Kind::in_use) {
    parent_in_use_ = frame.as<wire::InUse>().in_use != 0;
  } else {
    parent_in_use_ = false;
    end_all(frame.as<wire::Abort>().status, {});
  }
}

void Coordinator::on_signal(int number) {
  if (number == SIGUSR1 || number == SIGUSR2 || number == SIGTSTP || number == SIGCONT) {
    return tree_.send(kEveryNode, Signal{.number = number});
  }
  if (number == SIGINT && options_.debugged_rank >= 0 && !jobs_.empty())
    return tree_.send(kEveryNode, Signal{.number = number, .rank = options_.debugged_rank});
  // Whoever asks twice will not wait for the ranks' handlers.
  if (std::exchange(interrupted_, true) && kill_at_) kill_at_ = os::now();
  end_all(128 + number, "mpiexec got " + describe_signal(number) + ", and ends the job", number);
}

void Coordinator::end_all(int status, std::string_view why, int signal_number) {
  if (std::exchange(ending_, true)) return;
  if (status_.value_or(0) == 0) status_ = status;
  if (!why.empty()) console_.report(why);
  tree_.send(kEveryNode, Signal{.number = signal_number != 0 ? signal_number : SIGTERM});
  kill_at_ = os::now() + kill_delay_;
  give_up_at_ = *kill_at_ + kLastWait;
}

void Coordinator::watch(EventLoop& loop) {
  if (const int error = console_.output_error(); error == EPIPE) {
    end_all(128 + SIGPIPE, {});
  } else if (error != 0) {
    end_all(1, fmt::format("cannot write the job's output: {}", std::strerror(error)));
  }
  if (!parent_.is_open() && std::exchange(parent_in_use_, false) && !jobs_.empty()) {
    end_all(1, "the process that spawned these ranks ended without calling MPI_Finalize");
  }
  console_.watch(loop);
  status_board_.watch(loop);
  parent_.watch(loop, [this](const wire::Frame& frame) { on_parent_frame(frame); });
  if (timeout_at_ && !ending_) loop.at(*timeout_at_, [this] { on_timeout(); });
  if (kill_at_) {
    loop.at(*kill_at_, [this] {
      kill_at_.reset();
      tree_.send(kEveryNode, Signal{.number = SIGKILL});
    });
  }
  if (give_up_at_ && !gave_up_) loop.at(*give_up_at_, [this] { gave_up_ = true; });
}

bool Coordinator::is_finished() const {
  const bool work_is_over = gave_up_ || (jobs_.empty() && (ending_ || (!parent_.is_open() && uncounted_.empty())));
  const bool must_tell_of_output = console_.output_error() != 0 && !ending_;
  return work_is_over && !must_tell_of_output && (console_.is_idle() || (gave_up_ && interrupted_));
}

int Coordinator::conclude() {
  if (parent_in_use_ && parent_.is_open() && getppid() == parent_pid_ && !interrupted_) kill(parent_pid_, SIGTERM);
  return status_.value_or(0);
}

const std::string& Coordinator::host_of(const Job& job, int rank) {
  return job.description.host_names[job.description.placement.host_of(rank)];
}

std::string Coordinator::name_of(const Job& job, int rank) {
  const std::string& host = host_of(job, rank);
  if (job.number == 0) return fmt::format("rank {} on {} ", rank, host);
  return fmt::format("rank {} of spawned job {} on {} ", rank, job.number, host);
}

}  // namespace tutti::launcher
