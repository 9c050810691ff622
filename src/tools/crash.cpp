#include "tools/crash.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "base/call.hpp"
#include "base/report.hpp"
#include "base/text.hpp"
#include "os/signal_name.hpp"
#include "os/source_lines.hpp"

namespace tutti::tools {
namespace {

constexpr std::array kFatalSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
constexpr unsigned kSecondsForNames = 5;

// For a crash that has used up the thread's own stack. libdw alone puts over 128 KiB on it.
alignas(16) std::array<std::byte, 512 << 10> spare_stack;

std::atomic<pid_t> reporting_process{0};

// Return addresses, from the faulting instruction outwards.
struct Stack {
  std::array<void*, 32> frames{};
  int depth = 0;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* argument) {
  Stack& stack = *static_cast<Stack*>(argument);
  int was_interrupted = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
  if (stack.depth == 0 && !was_interrupted) return _URC_NO_REASON;  // the handler's own frames
  stack.frames[stack.depth++] = reinterpret_cast<void*>(address + was_interrupted);
  return stack.depth < std::ssize(stack.frames) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

std::string describe_stack(const Stack& stack) {
  std::string text;
  for (int i = 0; i < stack.depth; ++i) {
    const os::CodePlace place = os::place_of_call(stack.frames[i]);
    const os::SourceLine found = os::look_up(place);
    const std::string at = found.line.empty() ? "" : found.function + " at ";
    text += fmt::format("#{} {}{}\n", i, at, os::source_line(place));
    if (found.function == "main") break;
  }
  return text;
}

// A shortcut opens no Call, but it lies within its entry point, whose symbol may be PMPI_Send or Fortran's mpi_send_.
std::string name_of_call(const void* instruction) {
  Dl_info symbol{};
  const std::string name = lower_case(dladdr(instruction, &symbol) != 0 && symbol.dli_sname ? symbol.dli_sname : "");
  for (const char* call : {"MPI_Send", "MPI_Isend", "MPI_Irecv"}) {
    if ((name + "_").find(lower_case(call) + "_") <= 1) return call;
  }
  return current_call ? current_call->name : "";
}

std::string describe_crash(const siginfo_t& info, const Stack& stack) {
  std::string text = fmt::format("crashed with SIG{} ({})", os::signal_name(info.si_signo), strsignal(info.si_signo));
  if (info.si_code > 0 && (info.si_signo == SIGSEGV || info.si_signo == SIGBUS)) {
    text += fmt::format(" at address {}", info.si_addr);
  }
  if (const std::string call = name_of_call(stack.frames[0]); !call.empty()) text += " inside " + call;
  return text;
}

// Finding names allocates and locks, which may hang or crash in a damaged process. So a copy of the process tries it.
bool report_from_child(const siginfo_t& info, const Stack& stack) {
  // Not fork(), which runs the program's handlers and waits for malloc's locks. With no exit signal, the program's
  // own handling of SIGCHLD does not see the child.
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr));
  if (child == 0) {
    std::signal(SIGALRM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    alarm(kSecondsForNames);
    report(describe_crash(info, stack), describe_stack(stack));
    _exit(0);
  }
  int status = 1;
  return child > 0 && waitpid(child, &status, __WALL) == child && status == 0;
}

void on_fatal_signal(int number, siginfo_t* info, void* /*context*/) {
  const pid_t first = reporting_process.exchange(getpid());
  if (first == getpid()) sleep(2 * kSecondsForNames);  // another thread is reporting, and will end the process
  if (first == 0) {
    Stack stack;
    _Unwind_Backtrace(add_frame, &stack);
    if (!report_from_child(*info, stack)) backtrace_symbols_fd(stack.frames.data(), stack.depth, STDERR_FILENO);
  }
  std::signal(number, SIG_DFL);
  raise(number);  // on return, so that a core dump shows the place of the crash
}

}  // namespace

void report_crashes() {
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
    stack = {.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
    sigaltstack(&stack, nullptr);
  }
  struct sigaction ours {};
  ours.sa_sigaction = on_fatal_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&ours.sa_mask);
  for (const int number : kFatalSignals) {
    struct sigaction present {};
    if (sigaction(number, nullptr, &present) == 0 && present.sa_handler == SIG_DFL) sigaction(number, &ours, nullptr);
  }
}

}  // namespace tutti::tools
