#pragma once

#include <functional>

namespace tutti::device {

// The driver tells nobody of a free, and keeps the memory for as long as a peer has it open or a card has it
// registered. So a thread calls `sweep` several times a second, from now until the library's threads end. An owner has
// one sweep.
void sweep_regularly(const void* owner, const std::function<void()>& sweep);

}  // namespace tutti::device
