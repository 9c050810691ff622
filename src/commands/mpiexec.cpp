#include <fcntl.h>
#include <unistd.h>

#include "base/version.hpp"
#include "commands/command.hpp"
#include "launcher/dry_run.hpp"
#include "launcher/node.hpp"

namespace tutti::commands {
namespace {

// A closed standard stream would be taken by the first pipe or socket.
void fill_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

int mpiexec(std::string_view name, std::vector<std::string> arguments) {
  fill_standard_streams();
  if (arguments.size() == 1 && arguments.front() == "--daemon") return launcher::run_daemon();
  if (arguments.size() == 1 && arguments.front() == "--daemon-of-step") return launcher::run_daemon_of_step();
  if (arguments.size() == 3 && arguments.front() == "--daemon-invited")
    return launcher::run_invited_daemon(std::string{arguments[1]}, std::string{arguments[2]});
  if (arguments.size() == 1 && arguments.front() == "--serve-parent") return launcher::run_for_parent();

  launcher::Options options = launcher::parse_options(std::move(arguments));
  switch (options.request) {
    case launcher::Options::Request::help: print(launcher::usage()); break;
    case launcher::Options::Request::version: print(fmt::format("{} (Tutti) {}\n", name, kVersion)); break;
    case launcher::Options::Request::dry_run: print(launcher::draw_job(std::move(options))); break;
    case launcher::Options::Request::run: return launcher::run_job(std::move(options));
  }
  return 0;
}

}  // namespace
}  // namespace tutti::commands

int main(int argc, char** argv) { return tutti::commands::run(argc, argv, tutti::commands::mpiexec); }
