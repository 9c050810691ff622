#include "launcher/tree/tree.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>

#include "base/error_of.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "launcher/tree/agent.hpp"
#include "os/local_socket.hpp"
#include "os/process.hpp"

namespace tutti::launcher {
namespace {

constexpr int kWarningSeconds = 20;
constexpr std::size_t kLongestLoginLine = 4096;
constexpr os::Nanoseconds kFarewell = 3 * os::kSecond;

std::string not_started(const std::string& agent) {
  return fmt::format(
      "did not start Tutti's daemon.\nCheck that {} works there without a password, and that Tutti is installed under "
      "the same path.",
      agent);
}

os::Descriptor start_agent(std::vector<std::string> command,
                           os::Environment environment = os::Environment::inherited()) {
  auto [ours, theirs] = os::socket_pair();

  const auto executable = os::find_executable(command.front(), os::variable("PATH"));
  if (!executable) fail(ErrorClass::spawn, "{} is not installed. Set TUTTI_LAUNCH_AGENT.", command.front());
  // In a group of its own, so that Ctrl-C reaches remote ranks through us instead of cutting them off.
  os::start_process({.executable = *executable,
                     .arguments = std::move(command),
                     .environment = std::move(environment),
                     .streams = {theirs.get(), theirs.get(), STDERR_FILENO},
                     .group = 0,
                     .signal_on_our_death = SIGTERM});
  return std::move(ours);
}

}  // namespace

Tree::Tree(Configure configuration, Connection parent)
    : configuration_{std::move(configuration)},
      parent_{std::move(parent)},
      timeout_seconds_{static_cast<int>(setting("TUTTI_HOST_TIMEOUT").number())} {}

bool Tree::is_under(int node, int ancestor) const {
  while (node > ancestor) node = parent_of(node);
  return node == ancestor;
}

int Tree::next_towards(int destination) const {
  if (!is_under(destination, node())) return parent_of(node());
  while (destination != node() && parent_of(destination) != node()) destination = parent_of(destination);
  return destination;
}

void Tree::route(wire::Frame frame) {
  int next = frame.destination == kCoordinator ? 0 : frame.destination;
  if (next == kEveryNode) {
    for (auto& [number, child] : children_) send_down(child, frame);
    next = node();
  }
  // At once, so that the new child gets every frame that follows.
  if (next == node() && frame.kind == Kind::start_daemon) return start_child(frame.as<StartDaemon>());
  if (next == node()) return arrivals_.push_back(std::move(frame));
  if (!is_under(next, node())) return parent_.send(frame);
  if (const auto child = children_.find(next_towards(next)); child != children_.end()) send_down(child->second, frame);
}

void Tree::send_down(Child& child, const wire::Frame& frame) {
  if (child.greeted) {
    child.channel.send(frame);
  } else if (!child.lost) {
    child.held.push_back(frame);
  }
}

std::optional<wire::Frame> Tree::next_arrival() {
  if (arrivals_.empty()) return std::nullopt;
  wire::Frame frame = std::move(arrivals_.front());
  arrivals_.pop_front();
  return frame;
}

void Tree::start_child(const StartDaemon& order) {
  Child& child = children_[order.node];
  try {
    const std::string& agent = configuration_.agent;
    if (agent != "srun" && passes_input(agent)) {
      child.channel = Connection{start_agent(agent_command(agent, order.host, {}))};
    } else {
      if (!callbacks_) callbacks_.emplace();
      child.awaited_host = order.host;
      if (agent != "srun")
        child.agent = std::make_shared<os::Descriptor>(
            start_agent(agent_command(agent, order.host, callbacks_->invitation_file())));
    }
  } catch (const Error& error) {
    return lose(order.node, child, "cannot be reached: " + error.detail);
  }
  Configure configuration = configuration_;
  configuration.node = order.node;
  if (node() == 0) configuration.environment = portable_environment(configuration.agent);
  send_down(child, wire::Frame::of(configuration));
}

// For the daemons that have been asked for since the last turn.
void Tree::start_step() {
  const auto is_due = [](const Child& child) { return !child.awaited_host.empty() && !child.agent; };
  std::vector<std::string> hosts;
  for (const auto& [number, child] : children_) {
    if (is_due(child)) hosts.push_back(child.awaited_host);
  }
  if (hosts.empty()) return;
  auto step = std::make_shared<os::Descriptor>();
  const std::optional<Error> error = error_of([&] {
    *step = start_agent(step_command(hosts), step_environment());
    const std::string invitation = callbacks_->invitation();
    os::write_all(step->get(), std::as_bytes(std::span{invitation}));
  });
  for (auto& [number, child] : children_) {
    if (!is_due(child)) continue;
    child.agent = step;
    if (error) lose(number, child, "cannot be reached: " + error->detail);
  }
}

void Tree::watch_callbacks(EventLoop& loop) {
  start_step();
  const os::Descriptor* watched = nullptr;
  for (const auto& [number, child] : children_) {
    if (child.awaited_host.empty() || std::exchange(watched, child.agent.get()) == child.agent.get()) continue;
    loop.when_readable(child.agent->get(), [this, agent = child.agent] {
      const std::optional<std::string_view> said = read_some(agent->get());
      if (said) std::fwrite(said->data(), 1, said->size(), stderr);
      if (!said || !said->empty()) return;
      for (auto& [number, child] : children_) {
        if (child.agent == agent && !child.awaited_host.empty()) lose(number, child, not_started(configuration_.agent));
      }
    });
  }
  if (!watched) return callbacks_.reset();
  callbacks_->watch(loop, [this](std::string_view host, os::Descriptor line) {
    const auto is_it = [&](const auto& entry) { return lower_case(entry.second.awaited_host) == lower_case(host); };
    const auto found = std::ranges::find_if(children_, is_it);
    if (found == children_.end()) return;
    found->second.awaited_host.clear();
    found->second.channel = Connection{std::move(line)};
  });
}

// Byte by byte, so that nothing after the greeting is taken from the channel.
void Tree::read_greeting(int node, Child& child) {
  char letter = 0;
  ssize_t got = 0;
  while ((got = read(child.channel.descriptor(), &letter, 1)) == 1) {
    if (letter == '\n' || child.line.size() == kLongestLoginLine) break;
    child.line += letter;
  }
  if (got < 0 && errno == EAGAIN) return;
  const std::string line = std::exchange(child.line, {});
  const std::size_t start = line.find(kGreetingWord);
  if (got <= 0) {
    lose(node, child, not_started(configuration_.agent));
  } else if (start == std::string::npos) {
    std::fprintf(stderr, "%s\n", line.c_str());
  } else if (line.substr(start) != greeting()) {
    lose(node, child,
         fmt::format("has{}, but this host has{}.\nAll hosts of a job need the same version and byte order.",
                     line.substr(start + kGreetingWord.size()), greeting().substr(kGreetingWord.size())));
  } else {
    child.greeted = true;
    for (const wire::Frame& frame : std::exchange(child.held, {})) child.channel.send(frame);
  }
}

void Tree::hear(int node, Child& child, wire::Frame frame) {
  if (std::exchange(child.silent_seconds, 0) > warning_seconds()) {
    send(kCoordinator, HostNews{node, HostNews::State::back, "answers again"});
  }
  if (frame.kind != Kind::heartbeat) route(std::move(frame));
}

void Tree::lose(int node, Child& child, std::string how) {
  child = Child{.lost = true};
  send(kCoordinator, HostNews{node, HostNews::State::lost, std::move(how)});
}

int Tree::warning_seconds() const { return std::min(kWarningSeconds, timeout_seconds_ - timeout_seconds_ / 2); }

// Silence is counted in beats and not by the clock, so time in which this process did not run is no silence.
void Tree::beat() {
  next_beat_ = os::now() + os::kSecond;
  const wire::Frame heartbeat = wire::Frame::of(Heartbeat{node()});
  if (!parent_.has_backlog()) parent_.send(heartbeat);
  if (!suspended_ && parent_.is_open() && parent_silent_seconds_++ > timeout_seconds_) parent_ = {};
  for (auto& [number, child] : children_) {
    if (child.lost) continue;
    if (child.greeted && !child.channel.has_backlog()) child.channel.send(heartbeat);
    const int seconds = child.silent_seconds++;
    const std::string silence = fmt::format(
        "{} for {} s", child.greeted ? "has been silent" : "has not got through its login to start Tutti's daemon",
        seconds);
    if (seconds >= timeout_seconds_) {
      lose(number, child, silence + ".\nCheck the host and its network, or raise TUTTI_HOST_TIMEOUT.");
    } else if (seconds == warning_seconds()) {
      send(kCoordinator, HostNews{number, HostNews::State::silent,
                                  fmt::format("{}; it is given up after {} s", silence, timeout_seconds_)});
    }
  }
}

void Tree::watch(EventLoop& loop) {
  parent_.watch(loop, [this](wire::Frame frame) {
    parent_silent_seconds_ = 0;
    if (frame.kind != Kind::heartbeat) route(std::move(frame));
  });
  if (callbacks_) watch_callbacks(loop);
  for (auto& entry : children_) {
    Child& child = entry.second;
    if (child.lost || !child.awaited_host.empty()) continue;
    if (!child.channel.is_open()) {
      lose(entry.first, child, "is lost: its daemon died, or the connection to it broke");
    } else if (child.greeted) {
      child.channel.watch(loop,
                          [this, &entry](wire::Frame frame) { hear(entry.first, entry.second, std::move(frame)); });
    } else {
      loop.when_readable(child.channel.descriptor(), [this, &entry] { read_greeting(entry.first, entry.second); });
    }
  }
  if (node() != 0 || !children_.empty()) loop.at(next_beat_, [this] { beat(); });
  if (!arrivals_.empty()) loop.at(0, [] {});
}

void Tree::close() {
  callbacks_.reset();
  std::erase_if(children_, [this](const auto& entry) {
    return !entry.second.greeted || entry.second.silent_seconds > warning_seconds();
  });
  for (auto& [number, child] : children_) shutdown(child.channel.descriptor(), SHUT_WR);
  const os::Nanoseconds deadline = os::now() + kFarewell;
  while (!children_.empty() && os::now() < deadline) {
    EventLoop loop;
    for (auto& [number, child] : children_) child.channel.watch(loop, [](const wire::Frame&) {});
    loop.at(deadline, [] {});
    loop.run();
    std::erase_if(children_, [](const auto& entry) { return !entry.second.channel.is_open(); });
  }
}

}  // namespace tutti::launcher
