#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/descriptor.hpp"
#include "wire/messages.hpp"

// How a process finds a launcher on its own host.
namespace tutti::wire {

inline constexpr const char* kContactVariable = "TUTTI_INTERNAL_CONTACT";

// What a rank finds in that variable.
struct Contact {
  std::string socket_name;
  JobId job{};
  int rank = 0;
  int mailbox = -1;
  std::int64_t mailbox_inode = 0;  // tells the mailbox from another file under the same number

  std::string format() const;
  static std::optional<Contact> parse(std::string_view text);
};

// Every daemon of this user listens under this prefix, followed by "<its pid>.<random digits>".
std::string daemon_socket_prefix();
std::string new_daemon_socket_name();
// A name on which this user's processes that know `subject` agree.
std::string socket_name_for(std::string_view purpose, std::string_view subject);
// Where the launcher that holds a published name listens for other jobs.
inline std::string service_socket_name(std::string_view service) { return socket_name_for("name", service); }

// What must be the same on all hosts of a job, in words.
std::string describe_build();

// Waits for a frame whose sender will say no more until it is answered. Nothing if the sender hangs up.
std::optional<Frame> receive_frame(int socket, os::Descriptor* enclosure = nullptr);

// Puts one question to the launcher that listens under `socket_name`, and waits. Nothing if it is not there.
std::optional<Answer> ask(std::string_view socket_name, const Frame& question, os::Descriptor* enclosure = nullptr);

}  // namespace tutti::wire
