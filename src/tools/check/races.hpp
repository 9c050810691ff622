#pragma once

#include <memory>

#include "tools/check/operation.hpp"
#include "tools/check/shadow.hpp"

namespace tutti::tools::check {

// The origin's side of the search for one-sided races, for windows and OpenSHMEM. Targets are ranks of the job, and
// kAnySource stands for all. Hold no lane's lock.

void listen_for_completions();

// Whether accesses between these ranks are followed.
bool follows_races(const Comm& comm);

// An access has begun. `place` has offsets in the region for addresses, and `expected` what a plain put or get has
// left both there and here, if that may be compared.
void note_access(std::uint64_t region, int target, const Buffer& place, RemoteAccess access,
                 const Buffer& expected = {});
// The operation owns its buffers until `release_origins`.
void hold_origin(std::uint64_t region, int target, std::shared_ptr<Operation> operation);
void release_origins(std::uint64_t region, int target);

enum class Extent { fetches, stores, all };
// Call before anyone can learn that those accesses are complete.
void complete_accesses(std::uint64_t region, int target, Extent extent);

// After taking a lock, and before giving it back.
void acquire_lock(std::uint64_t region, int home, Count lock, Hold hold);
void release_lock(std::uint64_t region, int home, Count lock, Hold hold);

}  // namespace tutti::tools::check
