#pragma once

#include <optional>

#include "launcher/daemon/streams.hpp"
#include "os/process.hpp"
#include "wire/contact.hpp"
#include "wire/pmi.hpp"

namespace tutti::launcher {

// One process that the daemon started: the MPI program, or a wrapper around it.
class Rank {
 public:
  // What the mailboxes of a host's ranks are filled with.
  struct Mail {
    os::Descriptor host_memory;
    os::Descriptor description;
  };
  using PmiHandler = std::function<void(const wire::PmiLine&)>;

  // `on_frame` gets what the rank says on its line. With no `on_pmi`, it is offered no PMI.
  Rank(JobId job, int number, OutputLink& link, Connection::Handler on_frame, PmiHandler on_pmi);

  void start(os::ProcessSetup setup, const std::string& socket_name, wire::Welcome welcome,
             const std::optional<winsize>& terminal);
  // MPI_Init waits for this.
  void fill_mailbox(const Mail& mail, bool mixes_machines);
  void watch(EventLoop& loop);
  void send(const wire::Frame& frame) { line_.send(frame); }
  void answer_pmi(std::string line);
  void signal(int number, pid_t already_signalled_group) const;

  // Takes in all that the rank has said and written by now.
  void catch_up();
  void on_reaped() { pid_ = 0; }

  pid_t pid() const { return pid_; }  // 0 once it has ended
  Stage stage() const { return stage_; }
  bool has_output_open() const { return output_.is_open() || errors_.is_open(); }
  os::Nanoseconds last_line() const { return std::max(output_.last_line(), errors_.last_line()); }
  bool is_connected() const { return line_.is_open(); }
  // When the MPI process was seen to be gone.
  std::optional<os::Nanoseconds> hung_up() const { return hung_up_; }
  // Empty once somebody has joined as this rank.
  const os::Descriptor& mailbox() const { return mailbox_; }

 private:
  void hear(wire::Frame frame);
  void read_pmi();
  void catch_up_on_output();

  JobId job_;
  int number_;
  Connection::Handler on_frame_;
  PmiHandler on_pmi_;
  pid_t pid_ = 0;
  Stage stage_ = Stage::not_joined;
  std::optional<os::Nanoseconds> hung_up_;
  wire::Welcome welcome_;
  os::Descriptor slot_;  // the mailbox's other end, until it is filled
  os::Descriptor mailbox_;
  Connection line_;
  os::Descriptor pmi_;
  std::string unread_pmi_;
  OutputPipe output_;
  OutputPipe errors_;
};

}  // namespace tutti::launcher
