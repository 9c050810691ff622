#pragma once

#include <memory>
#include <optional>
#include <string>

#include "object/annotations.hpp"
#include "object/comm.hpp"

namespace tutti {

enum class ThreadLevel { single = 0, funneled = 1024, serialized = 2048, multiple = 4096 };

class Session : public Object<Session> {
 public:
  Session(ThreadLevel level, std::string kinds) : thread_level{level}, memory_kinds{std::move(kinds)} {}

  const ThreadLevel thread_level;
  const std::string memory_kinds;
  std::optional<std::string> asserted_kinds;
  Annotations annotations{{ObjectKind::session, index()}};
  std::unique_ptr<Extension> send_buffer;
};

// The session that a communicator derives from. Null if it derives from MPI_Init.
inline Session* session_of(const Comm& comm) { return find_object<Session>(comm.group->session); }

inline bool has_open_session() {
  for (HandleIndex index = 1; index < handle_table<Session>.end(); ++index) {
    if (find_object<Session>(index)) return true;
  }
  return false;
}

}  // namespace tutti
