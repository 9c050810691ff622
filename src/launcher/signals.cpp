#include "launcher/signals.hpp"

#include <sys/signalfd.h>

#include <csignal>
#include <cstring>

#include "base/error.hpp"
#include "os/signal_name.hpp"

namespace tutti::launcher {

Signals::Signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT}) {
    sigaddset(&set, number);
  }
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&set, SIGHUP);  // respects nohup
  signal(SIGCHLD, SIG_DFL);                                   // if it is ignored, exit statuses are thrown away
  queue_ = os::Descriptor{signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)};
  if (!queue_) fail_with_errno("listen for signals");

  // These become errors of the calls that cause them. Ignoring them instead would be inherited by the ranks.
  for (const int number : {SIGPIPE, SIGTTIN, SIGXFSZ}) sigaddset(&set, number);
  sigprocmask(SIG_SETMASK, &set, nullptr);
}

std::optional<int> Signals::next() {
  signalfd_siginfo arrived{};
  if (read(queue_.get(), &arrived, sizeof arrived) != sizeof arrived) return std::nullopt;
  return arrived.ssi_signo;
}

std::string describe_signal(int number) {
  const std::string_view name = os::signal_name(number);
  if (name.empty()) return fmt::format("signal {}", number);
  return fmt::format("signal {} (SIG{}, {})", number, name, strsignal(number));
}

}  // namespace tutti::launcher
