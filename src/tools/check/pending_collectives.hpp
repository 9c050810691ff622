#pragma once

#include "tools/check/operation.hpp"

namespace tutti::tools::check {

// The library may write a pending collective's receive buffer at any time. So a change counts only if it came between
// two of the program's calls, while the library did nothing. Hold operations_mutex for the first two.
void watch_collective(Operation& operation);
void unwatch_collective(Operation& operation);

void note_collective_traffic(const engine::Event& event);
void sum_pending_collectives();
void check_pending_collectives();

}  // namespace tutti::tools::check
