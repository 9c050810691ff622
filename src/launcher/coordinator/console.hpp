#pragma once

#include <deque>
#include <map>
#include <string>

#include "launcher/coordinator/output_style.hpp"
#include "launcher/tree/tree.hpp"

namespace tutti::launcher {

// mpiexec's own standard streams. They are shared with other processes and so cannot be made nonblocking; it writes
// only as much as poll promises room for, and a reader that pauses holds up nothing but the output.
class Console {
 public:
  explicit Console(Tree& tree) : tree_{tree} {}

  // Puts `tag` before each line.
  void print(const Output& output, std::string_view tag);
  // A message of our own, in order with the ranks' output.
  void report(std::string_view text);
  void forward_input_to(int node) { input_in_flight_[node] = 0; }
  void on_input_taken(InputTaken taken);
  // Whether standard input is a terminal, and we are its job in front.
  static bool has_terminal();

  void watch(EventLoop& loop);
  bool is_idle() const { return queue_.empty(); }
  // Why standard output can no longer be written, as an errno value.
  int output_error() const { return output_error_; }

 private:
  struct Piece {
    int stream;
    std::string text;
    int node = 0;
    std::size_t credit = 0;
  };

  void write_queue();
  void read_input();

  Tree& tree_;
  std::deque<Piece> queue_;  // one for both streams, since they often lead to the same place
  std::size_t written_ = 0;
  LineMerger mergers_[3];  // by stream
  int output_error_ = 0;
  std::map<int, std::size_t> input_in_flight_;  // by the nodes that still read
};

}  // namespace tutti::launcher
