#pragma once

#include <sys/ioctl.h>

#include <string>
#include <vector>

#include "launcher/daemon/binding.hpp"
#include "wire/messages.hpp"

// What the coordinator and the daemons say to each other.
namespace tutti::launcher {

using wire::Kind;

// A new daemon's first message.
struct Configure {
  static constexpr Kind kKind = Kind::configure;
  int node = 0;
  int fanout = 1;
  std::string agent;  // the command that starts a daemon on another host
  std::vector<std::string> environment;
  static auto fields(auto& self) { return std::tie(self.node, self.fanout, self.agent, self.environment); }
};

// To the new node's parent.
struct StartDaemon {
  static constexpr Kind kKind = Kind::start_daemon;
  int node = 0;
  std::string host;
  static auto fields(auto& self) { return std::tie(self.node, self.host); }
};

struct Heartbeat {
  static constexpr Kind kKind = Kind::heartbeat;
  int node = 0;
};

struct HostNews {
  static constexpr Kind kKind = Kind::host_news;
  enum class State { silent, back, lost };
  int node = 0;
  State state{};
  std::string text;  // continues "host NAME "
  static auto fields(auto& self) { return std::tie(self.node, self.state, self.text); }
};

// To every node.
struct Launch {
  static constexpr Kind kKind = Kind::launch;
  wire::JobDescription job;
  std::vector<int> node_by_host;
  std::vector<wire::Program> programs;
  Binding binding;
  int input_rank = -1;
  bool input_to_all = false;
  bool lends_terminal = false;  // that rank reads mpiexec's own, so what it does not read stays there
  int debugged_rank = -1;
  std::optional<winsize> terminal;  // that the output goes to
  bool awaits_welcome = false;
  int outside_ranks = 0;  // processes on mpiexec's host that it did not start, and that need a core too
  static auto fields(auto& self) {
    return std::tie(self.job, self.node_by_host, self.programs, self.binding, self.input_rank, self.input_to_all,
                    self.lends_terminal, self.debugged_rank, self.terminal, self.awaits_welcome, self.outside_ranks);
  }
};

// To a node, which answers with how many objects of that level it may use.
struct Census {
  static constexpr Kind kKind = Kind::census;
  Binding binding;
  host::Level level{};
  int node = 0;
  int count = 0;
  static auto fields(auto& self) { return std::tie(self.binding, self.level, self.node, self.count); }
};

struct RankProcess {
  int rank = 0;
  pid_t pid = 0;
};

struct Started {
  static constexpr Kind kKind = Kind::started;
  JobId job{};
  int node = 0;
  int status = 0;  // 0 if all the host's ranks run
  std::string error;
  std::vector<int> machines;  // the kinds of processor of the host and of its programs, as ELF numbers them
  std::vector<RankProcess> processes;
  std::vector<std::string> executables;  // by program; empty for one with no rank here
  static auto fields(auto& self) {
    return std::tie(self.job, self.node, self.status, self.error, self.machines, self.processes, self.executables);
  }
};

// All hosts have started their ranks.
struct WelcomeRanks {
  static constexpr Kind kKind = Kind::welcome;
  JobId job{};
  bool mixes_machines = false;
  static auto fields(auto& self) { return std::tie(self.job, self.mixes_machines); }
};

// The first of a host's ranks has initialized: with Tutti, or through PMI with an MPI library of its own.
struct Joined {
  static constexpr Kind kKind = Kind::joined;
  JobId job{};
  int rank = 0;
  int through_pmi = 0;
};

// Upwards: all of a host's ranks are in PMI's barrier. Downwards: all of the job's are.
struct PmiFence {
  static constexpr Kind kKind = Kind::pmi_fence;
  JobId job{};
  std::vector<std::string> news;

  static auto fields(auto& self) { return std::tie(self.job, self.news); }
};

enum class Stage { not_joined, in_use, finalized };

struct RankExit {
  static constexpr Kind kKind = Kind::rank_exit;
  static constexpr int kUnknown = -1;  // the MPI process is gone, but its wrapper lives on
  JobId job{};
  int rank = 0;
  int wait_status = kUnknown;
  Stage stage{};
  bool out_of_memory = false;
  static auto fields(auto& self) {
    return std::tie(self.job, self.rank, self.wait_status, self.stage, self.out_of_memory);
  }
};

// Upwards: nothing of the job is left on this node. Downwards: nor anywhere else.
struct JobDone {
  static constexpr Kind kKind = Kind::job_done;
  JobId job{};
  int node = 0;
  static auto fields(auto& self) { return std::tie(self.job, self.node); }
};

struct Signal {
  static constexpr Kind kKind = Kind::signal;
  static constexpr JobId kEveryJob{};
  JobId job = kEveryJob;
  int number = 0;
  int rank = -1;  // if it is for one process only
  static auto fields(auto& self) { return std::tie(self.job, self.number, self.rank); }
};

struct Output {
  static constexpr Kind kKind = Kind::output;
  JobId job{};
  int node = 0;
  int rank = 0;
  int stream = 0;  // 1 or 2
  std::string text;
  bool was_flushed = false;  // an unfinished line that the program meant to show, and that another rank may continue

  static auto fields(auto& self) {
    return std::tie(self.job, self.node, self.rank, self.stream, self.text, self.was_flushed);
  }
};

struct OutputTaken {
  static constexpr Kind kKind = Kind::output_taken;
  std::size_t bytes = 0;
};

struct Input {
  static constexpr Kind kKind = Kind::input;
  std::string text;  // empty at the end
  static auto fields(auto& self) { return std::tie(self.text); }
};

struct InputTaken {
  static constexpr Kind kKind = Kind::input_taken;
  std::size_t bytes = 0;
  int node = 0;
  int is_closed = 0;
};

// Who waits for an answer.
struct Asker {
  int node = 0;
  int ticket = 0;
};

// A local process's question, on its way to the coordinator.
struct Question {
  static constexpr Kind kKind = Kind::question;
  Asker asker;
  wire::Frame frame;
  static auto fields(auto& self) { return std::tie(self.asker, self.frame); }
};

struct Reply {
  static constexpr Kind kKind = Kind::reply;
  int ticket = 0;
  wire::Answer answer;
  static auto fields(auto& self) { return std::tie(self.ticket, self.answer); }
};

// Tells the daemon on mpiexec's host to take questions under one more name, or to stop.
struct Advertise {
  static constexpr Kind kKind = Kind::advertise;
  std::string socket_name;
  bool listen = true;
  static auto fields(auto& self) { return std::tie(self.socket_name, self.listen); }
};

}  // namespace tutti::launcher
