#pragma once

#include <map>
#include <optional>
#include <set>

#include "launcher/daemon/address_book.hpp"
#include "launcher/daemon/memory_watch.hpp"
#include "launcher/daemon/pmi_server.hpp"
#include "launcher/daemon/process_group.hpp"
#include "launcher/daemon/rank.hpp"
#include "os/elf.hpp"

namespace tutti::launcher {

// What all the jobs on a host share.
struct HostServices {
  Tree& tree;
  std::string socket_name;
  rlimit open_files;  // the limit that the ranks get back
  OutputLink output{tree};
  InputPipe input{tree};
  MemoryWatch memory;
};

// The part of one job that runs on this host.
class LocalJob {
 public:
  LocalJob(HostServices& host, Launch launch, AddressBook& addresses);
  LocalJob(const LocalJob&) = delete;

  // Starts the ranks, and tells the coordinator how that went. `neighbours` ranks of other jobs run here already.
  void start(int neighbours);
  void watch(EventLoop& loop);
  void signal(int number);
  void signal_rank(int rank, int number) const;
  // False if the process is none of this job's.
  bool on_child_exit(pid_t pid, int wait_status);
  int running() const { return static_cast<int>(rank_by_pid_.size()); }

  // Lets the ranks finish starting MPI.
  void welcome(bool mixes_machines);
  void end_pmi_fence(const PmiFence& fence);
  // To one rank, or to wire::Note::kAllRanks.
  void deliver(int rank, const wire::Frame& frame);

  // The answer to a wire::Claim, and the mailbox or -1.
  std::pair<wire::Answer, int> claim(int rank);

 private:
  void start_ranks(int neighbours);
  void report_binding(int number, const os::CpuList& cpus, const std::string& gpus);
  void start_rank(int number, os::ProcessSetup setup, wire::Welcome welcome);
  void hear(int rank, const wire::Frame& frame);
  void hear_pmi(int rank, int app_number, const wire::PmiLine& request);
  void note_joining(int rank, bool through_pmi);
  void look_at_children();

  void report_exit(int number, int wait_status);
  void finish();
  int node_of(int rank) const;
  JobId id() const { return launch_.job.id; }

  HostServices& host_;
  Launch launch_;
  std::optional<ProcessGroup> group_;
  std::map<int, Rank> ranks_;
  std::map<pid_t, int> rank_by_pid_;
  std::set<int> reported_;
  std::array<bool, 2> joined_{};  // with Tutti, and through PMI
  PmiServer pmi_{launch_.job};
  std::size_t in_pmi_fence_ = 0;
  bool was_open_ = false;  // any rank's output
  bool is_ending_ = false;
  os::Nanoseconds next_look_ = 0;
  bool finished_ = false;
  os::Nanoseconds last_exit_ = 0;

  AddressBook& addresses_;
  std::set<int> machines_{os::machine_of("/proc/self/exe")};
  std::vector<std::string> executables_;
  std::optional<Rank::Mail> mail_;  // until the ranks are welcomed
};

}  // namespace tutti::launcher
