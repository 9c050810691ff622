#pragma once

#include <cstdint>

#include "wire/activity.hpp"

namespace tutti::tools {

// Takes half a second.
wire::Activity find_activity();

// Tells the launcher, a moment later, what this rank is doing.
void on_status_request(std::uint64_t request);

}  // namespace tutti::tools
