#pragma once

#include <map>
#include <optional>
#include <set>

#include "launcher/coordinator/console.hpp"
#include "launcher/coordinator/debugger_table.hpp"
#include "launcher/coordinator/name_service.hpp"
#include "launcher/coordinator/status_board.hpp"
#include "launcher/coordinator/verdict.hpp"
#include "launcher/options/options.hpp"

namespace tutti::launcher {

// mpiexec's mind: it places jobs on hosts, hears what becomes of them, and decides when and how it all ends.
class Coordinator {
 public:
  Coordinator(Tree& tree, Options options);

  void start_first_job();
  // Instead: spawn for a process that no mpiexec started, which is at the other end of `line`.
  void serve_parent(Connection line);

  void handle(const wire::Frame& frame);
  void on_signal(int number);
  void watch(EventLoop& loop);
  bool is_finished() const;
  // Ends a parent that is left waiting for failed jobs, and returns the exit status.
  int conclude();

  // Ends every job, unless that has begun already. The first failure gives the exit status.
  void end_all(int status, std::string_view why, int signal_number = 0);

 private:
  struct Job {
    int number = 0;  // in order of launch
    wire::JobDescription description;
    std::vector<int> node_by_host;
    std::set<int> busy_nodes;
    std::set<int> starting_nodes;
    std::vector<bool> ended;  // by rank
    bool has_several_programs = false;
    std::set<int> machines;
    std::vector<std::pair<int, Verdict>> absentees;
    int lost_ranks = 0;
    int first_loss_status = 0;
    std::optional<Joined> joined;
    std::size_t hosts_in_pmi_fence = 0;
    std::vector<std::string> pmi_news;
    bool cancelled = false;  // a spawn that failed
    std::optional<Asker> spawner;
  };

  struct Node {
    std::string host;
    bool lost = false;
  };

  Job& launch(std::vector<wire::Program> programs, Launch order, const std::vector<Host>& hosts);
  void spawn(wire::Spawn request, Asker asker);
  std::vector<Host> hosts_by_free_slots() const;
  int node_for(const std::string& host);

  void launch_first_job();
  void on_census(const Census& census);
  void on_question(const Question& question);
  void on_output(const Job& job, Output output);
  void on_note(const wire::Note& note);
  void on_started(Job& job, const Started& news);
  void on_joined(Job& job, const Joined& news);
  void on_pmi_fence(Job& job, PmiFence fence);
  void on_rank_exit(Job& job, const RankExit& exit);
  void on_node_done(Job& job, int node);
  void on_host_news(const HostNews& news);
  void on_host_lost(Job& job, int node, const std::string& why);
  void on_parent_frame(const wire::Frame& frame);
  void on_status_request(wire::StatusRequest request, Asker asker);
  void on_timeout();
  std::vector<StatusBoard::Job> list_jobs() const;

  void fail_rank(Job& job, int rank, const Verdict& verdict);
  void lose_rank(Job& job, int rank, int status);
  void cancel_spawn(Job& job, std::string why);
  static const std::string& host_of(const Job& job, int rank);
  static std::string name_of(const Job& job, int rank);

  Tree& tree_;
  Options options_;
  Console console_{tree_};
  OutputFiles files_;
  DebuggerTable debugger_table_;
  NameService names_{tree_};
  StatusBoard status_board_{tree_};
  std::vector<Host> hosts_;
  std::vector<Node> nodes_;
  std::map<std::string, int> node_by_name_;
  std::multimap<int, std::string> uncounted_;  // hosts by node, while the first job waits to know their hardware
  std::map<JobId, Job> jobs_;
  int jobs_launched_ = 0;

  Connection parent_;
  pid_t parent_pid_ = 0;
  bool parent_in_use_ = false;

  std::optional<int> status_;
  os::Nanoseconds started_at_ = os::now();
  os::Nanoseconds kill_delay_;
  std::optional<os::Nanoseconds> timeout_at_;
  std::optional<os::Nanoseconds> kill_at_;
  std::optional<os::Nanoseconds> give_up_at_;
  bool mixes_machines_ = false;  // and then so do the jobs that are spawned, which talk to their parents
  bool ending_ = false;
  bool interrupted_ = false;
  bool gave_up_ = false;
};

}  // namespace tutti::launcher
