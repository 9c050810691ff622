#pragma once

#include <cstddef>

namespace tutti::os {

// Starts taking a cache line from the other cores.
inline void ask_to_write(const void* address) {
#ifdef __x86_64__
  asm("prefetchw %0" : : "m"(*static_cast<const char*>(address)));  // the builtin needs a compiler flag for this
#else
  __builtin_prefetch(address, 1);
#endif
}

// For a process that takes turns on its core. Call it before any copy.
void expect_cold_caches(bool are_cold);

// For bytes from another core that this one is about to read, and will later write over.
void ask_to_reuse(const std::byte* start, std::size_t size);

// memcpy for a piece of a stream, between the program's memory and memory that another core uses too.
// `following` bytes of the program's will be copied next.
void copy_to_shared(std::byte* to, const std::byte* from, std::size_t size, std::size_t following);
void copy_from_shared(std::byte* to, const std::byte* from, std::size_t size, std::size_t following);

}  // namespace tutti::os
