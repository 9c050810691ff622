#include "launcher/coordinator/console.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "base/text.hpp"

namespace tutti::launcher {
namespace {

constexpr std::size_t kInputWindow = 1 << 18;

bool has_room(int stream) {
  pollfd entry{.fd = stream, .events = POLLOUT};
  return poll(&entry, 1, 0) > 0;
}

std::size_t safe_write_size(int stream) {
  struct stat file {};
  return fstat(stream, &file) == 0 && S_ISREG(file.st_mode) ? SIZE_MAX : PIPE_BUF;
}

// A job in the background must leave the terminal's input to the shell.
bool may_read_input() {
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return foreground < 0 || foreground == getpgrp();
}

}  // namespace

void Console::print(const Output& output, std::string_view tag) {
  const std::size_t credit = output.rank < 0 ? 0 : output.text.size();
  std::string text = mergers_[output.stream].add(output, tag);
  queue_.push_back({output.stream, std::move(text), output.node, credit});
}

void Console::report(std::string_view text) {
  std::string lines;
  for (const std::string_view line : split(text, "\n")) {
    lines.append(lines.empty() ? "tutti: " : "  ").append(line).append("\n");
  }
  print({.rank = -1, .stream = STDERR_FILENO, .text = lines}, {});
}

void Console::watch(EventLoop& loop) {
  if (!queue_.empty()) loop.when_writable(queue_.front().stream, [this] { write_queue(); });
  const auto is_behind = [](const auto& entry) { return entry.second >= kInputWindow; };
  if (input_in_flight_.empty() || std::ranges::any_of(input_in_flight_, is_behind)) return;
  if (may_read_input()) {
    loop.when_readable(STDIN_FILENO, [this] { read_input(); });
  } else {
    loop.at(os::now() + os::kSecond / 4, [] {});  // nothing tells a running job that it is in front again
  }
}

void Console::write_queue() {
  while (!queue_.empty() && has_room(queue_.front().stream)) {
    const Piece& piece = queue_.front();
    const std::size_t left = piece.text.size() - written_;
    const std::size_t size = left <= PIPE_BUF ? left : std::min(left, safe_write_size(piece.stream));
    const ssize_t done = write(piece.stream, piece.text.data() + written_, size);
    if (done < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (done < 0 && piece.stream == STDOUT_FILENO) output_error_ = errno;
    written_ += done < 0 ? left : done;
    if (written_ < piece.text.size()) continue;
    if (piece.credit > 0) tree_.send(piece.node, OutputTaken{piece.credit});
    queue_.pop_front();
    written_ = 0;
  }
}

void Console::read_input() {
  if (!may_read_input()) return;
  const auto text = read_some(STDIN_FILENO);
  if (!text) return;
  const Input input{std::string{*text}};
  for (auto& [node, bytes] : input_in_flight_) {
    bytes += input.text.size();
    tree_.send(node, input);
  }
  if (input.text.empty()) input_in_flight_.clear();
}

void Console::on_input_taken(InputTaken taken) {
  if (taken.is_closed) input_in_flight_.erase(taken.node);
  if (input_in_flight_.contains(taken.node)) input_in_flight_[taken.node] -= taken.bytes;
}

bool Console::has_terminal() { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

}  // namespace tutti::launcher
