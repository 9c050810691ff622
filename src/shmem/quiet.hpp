#pragma once

#include "shmem/inspect.hpp"
#include "shmem/symmetric.hpp"

namespace tutti::shmem {

// Completes all that this PE has started, short of making its own stores visible.
inline void finish_transfers() {
  if (inspect::is_on()) [[unlikely]]
    inspect::quiet();
  for (const Zone& zone : symmetric.zones()) {
    if (zone.space->is_busy()) zone.space->flush_all();
  }
}

inline void quiet() {
  finish_transfers();
  onesided::fence();
}

// What a PE does before it meets the others in a call that completes its transfers.
inline void finish_transfers_to_meet(Comm& team) {
  finish_transfers();
  if (inspect::is_on()) [[unlikely]]
    inspect::collective(team);
}

}  // namespace tutti::shmem
