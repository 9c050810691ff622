#pragma once

#include <csignal>
#include <string_view>
#include <utility>

namespace tutti::os {

// Without "SIG", and empty for a rare one. glibc has this only from 2.32.
constexpr std::string_view signal_name(int number) {
  constexpr std::pair<int, std::string_view> kNames[]{
      {SIGHUP, "HUP"},   {SIGINT, "INT"},   {SIGQUIT, "QUIT"}, {SIGILL, "ILL"},   {SIGTRAP, "TRAP"},
      {SIGABRT, "ABRT"}, {SIGBUS, "BUS"},   {SIGFPE, "FPE"},   {SIGKILL, "KILL"}, {SIGUSR1, "USR1"},
      {SIGSEGV, "SEGV"}, {SIGUSR2, "USR2"}, {SIGPIPE, "PIPE"}, {SIGALRM, "ALRM"}, {SIGTERM, "TERM"},
      {SIGSTOP, "STOP"}, {SIGTSTP, "TSTP"}, {SIGXCPU, "XCPU"}, {SIGXFSZ, "XFSZ"}, {SIGVTALRM, "VTALRM"},
      {SIGPROF, "PROF"}, {SIGSYS, "SYS"}};
  for (const auto& [known, name] : kNames) {
    if (known == number) return name;
  }
  return {};
}

}  // namespace tutti::os
