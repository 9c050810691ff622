// A rank's side of deadlock detection: it watches its own stalled waits and tells the judge.
#pragma once

#include <optional>

#include "engine/wait.hpp"
#include "tools/deadlock/snapshot.hpp"

namespace tutti::tools {

void observe_stalls();
void note_stall(const engine::Awaited& awaited, os::Nanoseconds idle_since);
void note_end_of_stall();
void note_polling(const engine::Awaited& awaited, std::uint32_t tests);

// For a few seconds, stalled threads look for the user's own line behind their call.
void want_user_sites();

// The judge asks for a fresh snapshot. Any thread may call this, under a lane's lock too.
void on_snapshot_request(std::uint64_t round);

// The longest of the waits that have stalled and are not over.
std::optional<Wait> longest_wait();

}  // namespace tutti::tools
