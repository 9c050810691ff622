#pragma once

#include "engine/request.hpp"
#include "tools/check/collectives.hpp"
#include "tools/profile/record.hpp"

namespace tutti::tools {

// The timeline keeps the first `traced_calls` entries.
void start_recording(std::size_t traced_calls);
void pause_recording(bool paused);
// The first call stops it. Calls that are under way count as if they had returned.
const RankRecord& stop_recording();

// What the current call does. These do nothing unless there is a recording.
void record_collective(const check::CollectiveCall& call);
void record_meeting(const Comm& comm, Count bytes_for_each = 0);
void record_access(PeerId target, Count bytes, bool fetches);
void record_request(const Request& request);
void record_completion(const Request& request);

}  // namespace tutti::tools
