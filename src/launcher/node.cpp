#include "launcher/node.hpp"

#include <fcntl.h>

#include <csignal>
#include <cstdlib>

#include "launcher/coordinator/coordinator.hpp"
#include "launcher/daemon/daemon.hpp"
#include "launcher/signals.hpp"
#include "launcher/tree/agent.hpp"
#include "os/files.hpp"

namespace tutti::launcher {
namespace {

// One process of the tree, with its event loop. Only mpiexec's has a coordinator.
class Node {
 public:
  explicit Node(Configure configuration, Connection parent = {}) : tree_{std::move(configuration), std::move(parent)} {}

  Coordinator& add_coordinator(Options options) { return coordinator_.emplace(tree_, std::move(options)); }
  const std::string& socket_name() const { return daemon_.socket_name(); }

  int run() {
    // Frames are handled between the turns, so handling one may destroy what a turn's actions refer to.
    for (deliver(); !is_finished(); deliver()) {
      EventLoop loop;
      daemon_.watch(loop);
      if (coordinator_) coordinator_->watch(loop);
      tree_.watch(loop);
      loop.when_readable(signals_.descriptor(), [this] { read_signals(); });
      loop.run();
    }
    daemon_.kill_everything();
    tree_.close();
    return coordinator_ ? coordinator_->conclude() : EXIT_SUCCESS;
  }

 private:
  bool is_finished() const { return coordinator_ ? coordinator_->is_finished() : stopped_ || tree_.has_lost_parent(); }

  void deliver() {
    while (const auto frame = tree_.next_arrival()) {
      if (frame->destination != kCoordinator) {
        daemon_.handle(*frame);
      } else if (coordinator_) {
        coordinator_->handle(*frame);
      }
    }
  }

  void read_signals() {
    while (const auto number = signals_.next()) {
      if (*number == SIGCHLD) {
        daemon_.reap_children();
      } else if (coordinator_) {
        coordinator_->on_signal(*number);
      } else if (*number == SIGTERM || *number == SIGINT || *number == SIGHUP) {
        stopped_ = true;
      }
    }
  }

  Signals signals_;
  Tree tree_;
  Daemon daemon_{tree_};
  std::optional<Coordinator> coordinator_;
  bool stopped_ = false;
};

// Takes a standard stream out of the children's reach.
os::Descriptor take_stream(int stream) {
  os::Descriptor taken{fcntl(stream, F_DUPFD_CLOEXEC, 3)};
  const os::Descriptor nothing{open("/dev/null", O_RDWR)};
  dup2(nothing.get(), stream);
  return taken;
}

void adopt_variables(const std::vector<std::string>& entries, std::string_view prefix) {
  for (const std::string& entry : entries) {
    const std::size_t equals = entry.find('=');
    if (entry.starts_with(prefix)) setenv(entry.substr(0, equals).c_str(), entry.c_str() + equals + 1, 1);
  }
}

// Reads exactly one frame, so that those behind it are left for the tree.
std::optional<Configure> read_configuration(int input) {
  wire::FrameReader reader;
  for (std::byte byte{}; read(input, &byte, 1) == 1;) {
    reader.feed({&byte, 1});
    if (const auto frame = reader.next()) return frame->as<Configure>();
  }
  return std::nullopt;
}

}  // namespace

int run_job(Options options) {
  adopt_variables(options.environment.entries(), "TUTTI_");  // some settings are the launcher's own
  Node node{choose_agent()};
  node.add_coordinator(std::move(options)).start_first_job();
  return node.run();
}

int run_for_parent() {
  os::Descriptor line = take_stream(STDIN_FILENO);
  Node node{choose_agent()};
  Coordinator& coordinator = node.add_coordinator({});
  os::write_all(line.get(), Encoder{}.put(node.socket_name()).bytes());
  coordinator.serve_parent(Connection{std::move(line)});
  return node.run();
}

namespace {

int serve_as_daemon(os::Descriptor input, os::Descriptor output) {
  const std::string line = greeting() + '\n';
  os::write_all(output.get(), std::as_bytes(std::span{line}));
  auto configuration = read_configuration(input.get());
  if (!configuration) return EXIT_FAILURE;
  adopt_variables(configuration->environment, "");
  return Node{std::move(*configuration), Connection{std::move(input), std::move(output)}}.run();
}

int serve_by_callback(std::string_view invitation, std::string_view host) {
  os::Descriptor line = call_back(invitation, host);
  os::Descriptor same{fcntl(line.get(), F_DUPFD_CLOEXEC, 3)};
  return serve_as_daemon(std::move(line), std::move(same));
}

}  // namespace

int run_daemon() {
  os::Descriptor input = take_stream(STDIN_FILENO);
  return serve_as_daemon(std::move(input), take_stream(STDOUT_FILENO));
}

int run_daemon_of_step() {
  unsetenv("SLURM_EXTERNAL_LAUNCHER");
  std::array<char, 512> invitation{};
  const bool has_one = std::fgets(invitation.data(), invitation.size(), stdin) != nullptr;
  take_stream(STDIN_FILENO);
  return serve_by_callback(has_one ? invitation.data() : "", os::variable("SLURMD_NODENAME"));
}

int run_invited_daemon(const std::string& invitation_file, const std::string& host) {
  return serve_by_callback(os::read_file(invitation_file).value_or(""), host);
}

}  // namespace tutti::launcher
