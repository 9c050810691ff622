#include "os/process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

namespace tutti::os {
namespace {

bool defines(std::string_view entry, std::string_view name) {
  return entry.size() > name.size() && entry[name.size()] == '=' && entry.starts_with(name);
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// The child borrows our memory until it executes, so everything that allocates is done beforehand.
class Child {
 public:
  explicit Child(const ProcessSetup& setup)
      : setup_{setup}, arguments_{pointers_to(setup.arguments)}, entries_{pointers_to(setup.environment.entries())} {
    if (!setup.cpus.empty()) mask_.resize(setup.cpus.back() / CPU_SETSIZE + 1);
    for (const int cpu : setup.cpus) CPU_SET_S(cpu, mask_bytes(), mask_.data());
  }

  pid_t start() {
    const pid_t pid = vfork();  // NOLINT(bugprone-*): posix_spawn can set neither CPUs nor a death signal
    if (pid == 0) become_program();
    if (pid < 0) fail_with_errno("start a process", ErrorClass::spawn);
    if (error_ == 0) return pid;
    waitpid(pid, nullptr, 0);
    errno = error_;
    fail_with_errno(entered_ ? "run " + setup_.executable : "enter " + setup_.directory, ErrorClass::spawn);
  }

 private:
  std::size_t mask_bytes() const { return mask_.size() * sizeof(cpu_set_t); }

  [[noreturn, gnu::noinline, gnu::no_sanitize_address]] void become_program() {
    if (setup_.group) setpgid(0, *setup_.group);
    if (setup_.signal_on_our_death != 0) prctl(PR_SET_PDEATHSIG, setup_.signal_on_our_death);
    for (int stream = 0; stream < 3; ++stream) {
      if (setup_.streams[stream] != stream) dup2(setup_.streams[stream], stream);
    }
    if (setup_.leaves_terminal) ioctl(STDIN_FILENO, TIOCNOTTY);
    for (const int descriptor : setup_.inherited_descriptors) fcntl(descriptor, F_SETFD, 0);
    if (!mask_.empty()) sched_setaffinity(0, mask_bytes(), mask_.data());
    if (setup_.open_files) setrlimit(RLIMIT_NOFILE, &*setup_.open_files);
    entered_ = setup_.directory.empty() || chdir(setup_.directory.c_str()) == 0;
    if (entered_) {
      sigprocmask(SIG_SETMASK, &no_signals_, nullptr);
      execvpe(setup_.executable.c_str(), arguments_.data(), entries_.data());
    }
    error_ = errno;
    _exit(EXIT_FAILURE);
  }

  const ProcessSetup& setup_;
  std::vector<char*> arguments_;
  std::vector<char*> entries_;
  std::vector<cpu_set_t> mask_;
  sigset_t no_signals_{};
  volatile bool entered_ = false;
  volatile int error_ = 0;
};

}  // namespace

Environment Environment::inherited() {
  Environment environment;
  for (char** entry = environ; *entry; ++entry) environment.entries_.emplace_back(*entry);
  return environment;
}

std::optional<std::string_view> Environment::get(std::string_view name) const {
  for (const std::string_view entry : entries_) {
    if (defines(entry, name)) return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

void Environment::set(std::string_view name, std::string_view value) {
  std::string entry = std::string{name}.append("=").append(value);
  unset(name);
  entries_.push_back(std::move(entry));
}

void Environment::set_all(const std::vector<std::string>& entries) {
  for (const std::string_view entry : entries) {
    const std::size_t equals = entry.find('=');
    if (equals != std::string_view::npos) set(entry.substr(0, equals), entry.substr(equals + 1));
  }
}

void Environment::unset(std::string_view name) {
  std::erase_if(entries_, [&](const std::string& entry) { return defines(entry, name); });
}

void Environment::unset_prefix(std::string_view prefix) {
  std::erase_if(entries_, [&](const std::string& entry) { return entry.starts_with(prefix); });
}

void Environment::prepend(std::string_view name, std::string_view item) {
  std::string list{item};
  const std::string_view old = get(name).value_or("");
  if (old == item || old.starts_with(list + ':')) return;
  if (!old.empty()) list.append(":").append(old);
  set(name, list);
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::string host_name() {
  char name[HOST_NAME_MAX + 1]{};
  gethostname(name, HOST_NAME_MAX);
  return name;
}

std::optional<std::string> find_executable(std::string_view command, std::string_view search_path,
                                           std::string_view directory) {
  const bool is_path = command.find('/') != std::string_view::npos;
  for (const std::string_view folder : is_path ? std::vector<std::string_view>{""} : split(search_path, ":")) {
    std::string path = join_path(join_path(directory, folder), command);
    struct stat file {};
    // A file named by its path is returned even if it cannot run, so that trying it tells why.
    if (stat(path.c_str(), &file) == 0 && (is_path || (S_ISREG(file.st_mode) && access(path.c_str(), X_OK) == 0))) {
      return path;
    }
  }
  return std::nullopt;
}

pid_t start_process(const ProcessSetup& setup) { return Child{setup}.start(); }

void replace_process(const std::string& command, const std::vector<std::string>& arguments,
                     const Environment& environment) {
  execvpe(command.c_str(), pointers_to(arguments).data(), pointers_to(environment.entries()).data());
}

std::int64_t stat_field(std::string_view process, std::size_t place) {
  const std::string stat = read_file(fmt::format("/proc/{}/stat", process)).value_or("");
  // The second field is the command's name, which may hold anything.
  const auto fields = split(std::string_view{stat}.substr(stat.rfind(')') + 1), " ");
  return place - 3 < fields.size() ? parse_integer(fields[place - 3]).value_or(0) : 0;
}

}  // namespace tutti::os
