#pragma once

#include <map>

#include "launcher/daemon/local_job.hpp"
#include "launcher/daemon/reception.hpp"

namespace tutti::launcher {

// Runs the ranks of one host and does what the coordinator orders. It decides nothing about a job's fate.
// mpiexec is the daemon of its own host.
class Daemon {
 public:
  explicit Daemon(Tree& tree);

  const std::string& socket_name() const { return host_.socket_name; }
  void handle(const wire::Frame& frame);
  void watch(EventLoop& loop);
  void reap_children();
  void kill_everything();

 private:
  void launch(Launch order);
  void signal(const Signal& order);
  void on_question(int ticket, wire::Frame question);
  LocalJob* find(JobId job);

  HostServices host_;
  Reception reception_;
  std::map<JobId, AddressBook> address_books_;  // also of jobs with no rank here
  std::map<JobId, LocalJob> jobs_;
};

}  // namespace tutti::launcher
