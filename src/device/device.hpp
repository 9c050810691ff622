// Which memory an address is in. Tutti uses a GPU's driver only if the program has loaded it.
#pragma once

#include <atomic>

namespace tutti::device {

class Gpu;

// Points to a null pointer for as long as no driver is loaded and no other library has been since that was seen.
inline constinit const void* const kLookAgain = &kLookAgain;
inline constinit std::atomic<const void* const*> cause_to_ask{&kLookAgain};

// The loader writes it, under a lock that the sanitizers do not see.
__attribute__((no_sanitize("address", "thread"))) inline bool is_null_now(const void* const volatile* pointer) {
  return *pointer == nullptr;
}

// True promises that the processor may touch every address.
inline bool is_ruled_out() { return is_null_now(cause_to_ask.load(std::memory_order_relaxed)); }

// Whether this host has a GPU, or the program has loaded a driver already.
bool may_be_used();

// Null for the host's memory, pinned or not. Managed memory counts as its device's. This asks the driver every time,
// since an address may be freed and given out again as another kind.
Gpu* gpu_of(const void* address);

}  // namespace tutti::device
