// --profile and --trace, in the library's life.
#pragma once

#include <functional>
#include <optional>

#include "object/comm.hpp"
#include "tools/profile/recorder.hpp"

namespace tutti::tools {

// Fails at once on a file that could not be written at the end.
void start_profile();
// Until the proper end of the job has begun to write them.
bool is_profiling();

// Collective. The first rank takes the others' records one by one, so its memory does not grow with their traces.
void write_profile(Comm& everyone, const RankRecord& own);

// The same by one rank, for a job that is cut short. `fetch` gives nothing for a rank that does not answer.
void write_profile(const std::function<std::optional<RankRecord>(int rank)>& fetch);

}  // namespace tutti::tools
