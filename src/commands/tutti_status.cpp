// tutti-status: lists this user's jobs on this host, or shows what the ranks of one are doing.
#include <future>
#include <map>
#include <thread>

#include "base/text.hpp"
#include "commands/command.hpp"
#include "os/files.hpp"
#include "wire/contact.hpp"

namespace tutti::commands {
namespace {

constexpr std::string_view kUsage =
    "Usage: tutti-status [--all] [JOB]\n"
    "Lists your running jobs, or shows what each rank of JOB is doing and on whom it waits.\n"
    "JOB is a number from the list: the process id of mpiexec, or of its daemon on this host.\n"
    "  --all  Give every rank a row, instead of putting alike ranks together.\n";

// The launchers' socket names, by process id.
std::map<std::int64_t, std::string> find_launchers() {
  const auto table = os::read_file("/proc/net/unix");
  if (!table) fail_with_errno("read /proc/net/unix");
  const std::string prefix = "@" + wire::daemon_socket_prefix();
  std::map<std::int64_t, std::string> launchers;
  for (const std::string_view word : split(*table, kBlanks)) {
    if (!word.starts_with(prefix)) continue;
    const std::string_view rest = word.substr(prefix.size());
    if (const auto pid = parse_integer(rest.substr(0, rest.find('.')))) launchers[*pid] = word.substr(1);
  }
  return launchers;
}

// A launcher that has been stopped never answers, and one of another release may answer nonsense.
std::optional<wire::Answer> ask_launcher(const std::string& socket_name, wire::StatusRequest request) {
  const std::chrono::seconds patience{request.detail == wire::StatusRequest::Detail::summary ? 2 : 20};
  std::packaged_task asking{[=] { return wire::ask(socket_name, wire::Frame::of(request)); }};
  auto answer = asking.get_future();
  std::thread{std::move(asking)}.detach();
  if (answer.wait_for(patience) != std::future_status::ready) {
    return wire::Answer{.yes = true,
                        .text = request.detail == wire::StatusRequest::Detail::summary
                                    ? "?\n?\n(stopped, or too busy to answer)"
                                    : "The job's launcher is stopped, or too busy to answer.\n"};
  }
  try {
    return answer.get();
  } catch (const Error&) {
    return std::nullopt;
  }
}

void list_jobs() {
  std::vector<std::vector<std::string>> rows{{"JOB", "RANKS", "RUNNING", "COMMAND"}};
  for (const auto& [pid, socket_name] : find_launchers()) {
    const auto answer = ask_launcher(socket_name, {});
    if (!answer || !answer->yes) continue;
    rows.push_back({std::to_string(pid)});
    for (const std::string_view cell : split(answer->text, "\n")) rows.back().emplace_back(cell);
  }
  print(rows.size() == 1 ? "You have no running job on this host.\n" : align_columns(rows));
}

void show_job(std::int64_t pid, wire::StatusRequest::Detail detail) {
  const auto launchers = find_launchers();
  const auto found = launchers.find(pid);
  std::optional<wire::Answer> answer;
  if (found != launchers.end()) answer = ask_launcher(found->second, {detail});
  if (!answer) fail(ErrorClass::other, "You have no job {} on this host. Run tutti-status alone to list them.", pid);
  if (!answer->yes) fail(ErrorClass::other, "{}", answer->text);
  print(answer->text);
}

int tutti_status(std::string_view /*name*/, const std::vector<std::string>& arguments) {
  using enum wire::StatusRequest::Detail;
  std::optional<std::int64_t> job;
  auto detail = alike_ranks;
  for (const std::string_view argument : arguments) {
    if (argument == "--help" || argument == "-h") {
      print(kUsage);
      return 0;
    }
    if (argument == "--all") {
      detail = every_rank;
    } else if (const auto number = parse_integer(argument); number && !job) {
      job = number;
    } else {
      fail(ErrorClass::arg, "'{}' means nothing here. Give one job's number, or --help.", argument);
    }
  }
  job ? show_job(*job, detail) : list_jobs();
  return 0;
}

}  // namespace
}  // namespace tutti::commands

int main(int argc, char** argv) { return tutti::commands::run(argc, argv, tutti::commands::tutti_status); }
