#include "launcher/daemon/rank.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include <csignal>

#include "os/local_socket.hpp"

namespace tutti::launcher {

Rank::Rank(JobId job, int number, OutputLink& link, Connection::Handler on_frame, PmiHandler on_pmi)
    : job_{job},
      number_{number},
      on_frame_{std::move(on_frame)},
      on_pmi_{std::move(on_pmi)},
      output_{link, job, number, STDOUT_FILENO},
      errors_{link, job, number, STDERR_FILENO} {}

void Rank::start(os::ProcessSetup setup, const std::string& socket_name, wire::Welcome welcome,
                 const std::optional<winsize>& terminal) {
  welcome_ = welcome;
  os::Descriptor mailbox;
  std::tie(slot_, mailbox) = os::socket_pair();
  struct stat file {};
  fstat(mailbox.get(), &file);
  const wire::Contact contact{socket_name, job_, number_, mailbox.get(), static_cast<std::int64_t>(file.st_ino)};
  setup.environment.set(wire::kContactVariable, contact.format());
  setup.inherited_descriptors = {mailbox.get()};
  os::Descriptor their_pmi;
  if (on_pmi_) {
    std::tie(pmi_, their_pmi) = os::socket_pair();
    os::set_nonblocking(pmi_.get());
    setup.environment.set("PMI_FD", std::to_string(their_pmi.get()));
    setup.inherited_descriptors.push_back(their_pmi.get());
  }
  setup.signal_on_our_death = SIGKILL;

  const os::Descriptor output = output_.open(terminal);
  const os::Descriptor errors = errors_.open(terminal);
  setup.streams[STDOUT_FILENO] = output.get();
  setup.streams[STDERR_FILENO] = errors.get();
  pid_ = os::start_process(setup);
  mailbox_ = std::move(mailbox);
}

void Rank::fill_mailbox(const Mail& mail, bool mixes_machines) {
  auto [our_line, their_line] = os::socket_pair();
  welcome_.mixes_machines = mixes_machines;
  if (!os::send_with_descriptors(slot_.get(), bytes_of(welcome_),
                                 {their_line.get(), mail.host_memory.get(), mail.description.get()}))
    fail_with_errno("pass descriptors to a rank");
  slot_ = {};
  line_ = Connection{std::move(our_line)};
}

void Rank::watch(EventLoop& loop) {
  if (!line_.is_open() && !slot_ && !hung_up_) hung_up_ = os::now();
  output_.watch(loop);
  errors_.watch(loop);
  line_.watch(loop, [this](wire::Frame frame) { hear(std::move(frame)); });
  loop.when_readable(pmi_.get(), [this] { read_pmi(); });
}

void Rank::read_pmi() {
  const auto text = read_some(pmi_.get());
  if (!text) return;
  if (text->empty() || unread_pmi_.size() > wire::kLongestPmiLine) pmi_ = {};
  unread_pmi_.append(*text);
  for (std::size_t end = 0; (end = unread_pmi_.find('\n')) != std::string::npos;) {
    const wire::PmiLine request{unread_pmi_.substr(0, end)};
    unread_pmi_.erase(0, end + 1);
    if (request.get("cmd") == "init") stage_ = Stage::in_use;
    if (request.get("cmd") == "finalize") stage_ = Stage::finalized;
    if (request.get("cmd") == "abort") catch_up_on_output();
    on_pmi_(request);
  }
}

// A client waits for each answer, so there is always room for one.
void Rank::answer_pmi(std::string line) {
  line += '\n';
  ::send(pmi_.get(), line.data(), line.size(), MSG_NOSIGNAL);
}

void Rank::signal(int number, pid_t already_signalled_group) const {
  if (pid_ != 0 && getpgid(pid_) != already_signalled_group) kill(pid_, number);
}

void Rank::catch_up_on_output() {
  output_.drain();
  errors_.drain();
}

void Rank::catch_up() {
  catch_up_on_output();
  read_pmi();
  line_.receive([this](wire::Frame frame) { hear(std::move(frame)); });
}

void Rank::hear(wire::Frame frame) {
  if (frame.kind == Kind::in_use) {
    stage_ = frame.as<wire::InUse>().in_use ? Stage::in_use : Stage::finalized;
    mailbox_ = {};
  } else if (frame.kind == Kind::abort) {
    catch_up_on_output();  // its last words come before whatever the abort causes
  }
  on_frame_(std::move(frame));
}

}  // namespace tutti::launcher
