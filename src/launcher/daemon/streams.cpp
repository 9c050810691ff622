#include "launcher/daemon/streams.hpp"

#include <fcntl.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "os/files.hpp"

namespace tutti::launcher {
namespace {

constexpr std::size_t kLongestLine = 1 << 20;  // a longer one may be cut by other ranks' lines
constexpr os::Nanoseconds kPromptDelay = 100 * os::kMillisecond;
constexpr int kReadsToDrain = 64;  // more than a pipe holds; the bound is for a child that keeps writing

constexpr std::size_t kPipeBytes = 1 << 16;

// An unfinished line is a prompt or a progress bar, unless it is just where a buffer ended. C's stdio writes whole
// pages to a pipe, and the libraries of C++, Fortran and Python about two.
bool is_full_buffer(std::size_t bytes) { return bytes == 4096 || bytes >= 8000; }

struct Pipe {
  os::Descriptor reader;
  os::Descriptor writer;
};

Pipe open_pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail_with_errno("open a pipe");
  return {os::Descriptor{ends[0]}, os::Descriptor{ends[1]}};
}

// Empty if the system has no terminal to spare.
Pipe open_terminal(const winsize& size) {
  termios mode{};
  cfmakeraw(&mode);
  int ends[2];
  if (openpty(&ends[0], &ends[1], nullptr, &mode, &size) != 0) return {};
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {os::Descriptor{ends[0]}, os::Descriptor{ends[1]}};
}

}  // namespace

void OutputLink::send(Output output) {
  output.node = tree_.node();
  in_flight_ += output.text.size();
  tree_.send(kCoordinator, output);
}

os::Descriptor OutputPipe::open(const std::optional<winsize>& terminal) {
  Pipe ends = terminal ? open_terminal(*terminal) : Pipe{};
  is_terminal_ = static_cast<bool>(ends.reader);
  if (!is_terminal_) ends = open_pipe();
  pipe_ = std::move(ends.reader);
  os::set_nonblocking(pipe_.get());
  return std::move(ends.writer);
}

void OutputPipe::watch(EventLoop& loop) {
  if (!link_.has_room()) return;
  loop.when_readable(pipe_.get(), [this] { read_once(); });
  if (is_flushed_ && !unfinished_.empty()) {
    loop.at(unfinished_since_ + kPromptDelay, [this] {
      if (is_flushed_ && os::now() >= unfinished_since_ + kPromptDelay) pass_on(unfinished_.size(), true);
    });
  }
}

void OutputPipe::drain() {
  for (int reads = 0; reads < kReadsToDrain && read_once(); ++reads) {
  }
  pass_on(unfinished_.size());
}

bool OutputPipe::read_once() {
  const auto text = read_some(pipe_.get());
  if (!text) return false;
  if (text->empty()) pipe_ = {};
  // After a read that emptied a full pipe comes the rest of an interrupted write.
  is_flushed_ =
      is_terminal_ || (!std::exchange(was_full_, text->size() >= kPipeBytes / 2) && !is_full_buffer(text->size()));
  if (unfinished_.empty() || text->find('\n') != std::string_view::npos) unfinished_since_ = os::now();
  unfinished_.append(*text);
  if (const std::size_t newline = text->rfind('\n'); newline != std::string_view::npos) {
    pass_on(unfinished_.size() - text->size() + newline + 1);
  }
  if (!is_open() || unfinished_.size() > kLongestLine) pass_on(unfinished_.size());
  return is_open();
}

void OutputPipe::pass_on(std::size_t bytes, bool was_flushed) {
  if (bytes == 0) return;
  Output output = source_;
  output.was_flushed = was_flushed;
  output.text = unfinished_.substr(0, bytes);
  unfinished_.erase(0, bytes);
  link_.send(std::move(output));
}

os::Descriptor InputPipe::open() {
  Pipe ends = open_pipe();
  struct stat file {};
  fstat(ends.writer.get(), &file);
  if (readers_.empty()) inode_ = file.st_ino;
  os::set_nonblocking(ends.writer.get());
  readers_.push_back({std::move(ends.writer)});
  return std::move(ends.reader);
}

void InputPipe::on_input(const Input& input) {
  ended_ = input.text.empty();
  unconfirmed_ += input.text.size();
  for (Reader& reader : readers_) reader.backlog.append(std::as_bytes(std::span{input.text}));
  write_backlog();
}

void InputPipe::watch(EventLoop& loop) {
  for (const Reader& reader : readers_) {
    if (!reader.backlog.empty()) loop.when_writable(reader.pipe.get(), [this] { write_backlog(); });
  }
}

void InputPipe::write_backlog() {
  readers_.remove_if([this](Reader& reader) {
    return !reader.backlog.write_to(reader.pipe.get()) || (ended_ && reader.backlog.empty());
  });
  if (std::ranges::all_of(readers_, &Backlog::empty, &Reader::backlog))
    tree_.send(kCoordinator, InputTaken{std::exchange(unconfirmed_, 0), tree_.node(), readers_.empty()});
}

}  // namespace tutti::launcher
