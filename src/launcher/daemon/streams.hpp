#pragma once

#include <list>
#include <string>

#include "launcher/tree/tree.hpp"

// The daemon's ends of its ranks' standard streams. The other ends are in console.hpp.
namespace tutti::launcher {

// Carries a host's output to mpiexec. When too much is on its way the pipes fill up, and the ranks wait.
class OutputLink {
 public:
  explicit OutputLink(Tree& tree) : tree_{tree} {}

  bool has_room() const { return in_flight_ < kWindow; }
  void send(Output output);
  void on_taken(OutputTaken taken) { in_flight_ -= taken.bytes; }

 private:
  static constexpr std::size_t kWindow = 1 << 20;

  Tree& tree_;
  std::size_t in_flight_ = 0;
};

// One rank's standard output or error, passed on in whole lines.
class OutputPipe {
 public:
  OutputPipe(OutputLink& link, JobId job, int rank, int stream)
      : link_{link}, source_{.job = job, .rank = rank, .stream = stream} {}

  // Returns the rank's end. With a `terminal` the rank's stdio buffers by line, as it would without mpiexec.
  os::Descriptor open(const std::optional<winsize>& terminal);
  bool is_open() const { return static_cast<bool>(pipe_); }
  os::Nanoseconds last_line() const { return unfinished_since_; }
  void watch(EventLoop& loop);
  // Passes on all that has been written by now, an unfinished line too.
  void drain();

 private:
  bool read_once();
  void pass_on(std::size_t bytes, bool was_flushed = false);

  OutputLink& link_;
  Output source_;
  os::Descriptor pipe_;
  std::string unfinished_;
  bool is_terminal_ = false;
  bool is_flushed_ = false;
  bool was_full_ = false;
  os::Nanoseconds unfinished_since_ = 0;
};

// The standard input of the one rank that has any.
class InputPipe {
 public:
  explicit InputPipe(Tree& tree) : tree_{tree} {}

  // Returns one more rank's end. The slowest sets the pace.
  os::Descriptor open();
  ino_t inode() const { return inode_; }
  void on_input(const Input& input);
  void watch(EventLoop& loop);

 private:
  void write_backlog();

  Tree& tree_;
  struct Reader {
    os::Descriptor pipe;
    Backlog backlog;
  };
  std::list<Reader> readers_;
  ino_t inode_ = 0;  // of the first
  std::size_t unconfirmed_ = 0;
  bool ended_ = false;
};

}  // namespace tutti::launcher
