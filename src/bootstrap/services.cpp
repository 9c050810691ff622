#include <map>
#include <mutex>

#include "base/immortal.hpp"
#include "base/text.hpp"
#include "bootstrap/bootstrap.hpp"
#include "bootstrap/own_daemon.hpp"
#include "os/files.hpp"
#include "os/local_socket.hpp"
#include "wire/contact.hpp"
#include "wire/name_files.hpp"

namespace tutti::bootstrap {
namespace {

using Action = wire::NameRequest::Action;

std::string demand(const wire::Frame& question, ErrorClass failure) {
  job();
  const auto answer = wire::ask(daemon_socket_name(true), question);
  if (!answer) fail(failure, "The launcher does not answer: it has ended, or is in another network namespace.");
  if (!answer->yes) fail(failure, "{}", answer->text);
  return answer->text;
}

wire::Frame name_request(Action action, std::string_view service, std::string_view port = {}) {
  return wire::Frame::of(wire::NameRequest{action, std::string{service}, std::string{port}, job().id});
}

}  // namespace

int spawn(std::vector<wire::Program> programs, std::string_view parent_port) {
  // Paths mean what they mean here, wherever the launcher was started.
  const std::string here = os::current_directory();
  for (wire::Program& program : programs) {
    if (program.arguments.empty()) fail(ErrorClass::spawn, "There is no command to spawn.");
    program.directory = os::join_path(here, program.directory);
    program.fallback_directory = here;
    if (!program.hostfile.empty()) program.hostfile = os::join_path(here, program.hostfile);
  }
  const wire::Spawn request{std::move(programs), std::string{parent_port}};
  return static_cast<int>(parse_integer(demand(wire::Frame::of(request), ErrorClass::spawn)).value_or(0));
}

void publish_name(std::string_view service, std::string_view port) {
  demand(name_request(Action::publish, service, port), ErrorClass::service);
}

void unpublish_name(std::string_view service, std::string_view port) {
  demand(name_request(Action::unpublish, service, port), ErrorClass::service);
}

std::optional<std::string> lookup_name(std::string_view service) {
  const auto ask = [question = name_request(Action::look_up, service)](const std::string& socket_name) {
    const auto answer = wire::ask(socket_name, question);
    return answer && answer->yes ? std::optional{answer->text} : std::nullopt;
  };
  std::optional<std::string> port = ask(daemon_socket_name(false));
  if (!port) port = wire::find_in_name_files(service, job().id);
  return port ? port : ask(wire::service_socket_name(service));
}

bool is_first_to_say(std::string_view topic) {
  static std::mutex mutex;
  static Immortal<std::map<std::string, os::Descriptor>> topics;
  const std::lock_guard hold{mutex};
  const auto [entry, is_new] = topics->try_emplace(fmt::format("{} {}", static_cast<std::uint64_t>(job().id), topic));
  if (!is_new) return false;
  if (!client().relays_notes())
    return static_cast<bool>(entry->second = os::listen_locally(wire::socket_name_for("said", entry->first)));
  return wire::ask(daemon_socket_name(false), name_request(Action::be_first, entry->first))
      .value_or(wire::Answer{})
      .yes;
}

}  // namespace tutti::bootstrap
