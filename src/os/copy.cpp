#include "os/copy.hpp"

#include <algorithm>
#include <cstring>

#include "base/types.hpp"

namespace tutti::os {
namespace {

constexpr std::size_t kShortStream = 8 << 10;

bool caches_are_cold = false;

using Bytes16 [[gnu::vector_size(16)]] = char;
using Bytes32 [[gnu::vector_size(32)]] = char;

// On most processors, memcpy's string instructions keep fewer lines on their way between cores than plain loads and
// stores do.
template <class Register>
[[gnu::always_inline]] inline void copy_line(std::byte* to, const std::byte* from) {
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kCacheLine; at += sizeof(Register)) {
    Register value;
    std::memcpy(&value, from + at, sizeof value);
    std::memcpy(to + at, &value, sizeof value);
  }
}

// The hardware's own prefetching stops at each page, and a long stream's pages are seldom in the cache.
// A reach is how many bytes may be asked for ahead of the copy. The size is at least a line.
template <class Register>
[[gnu::always_inline]] inline void copy_lines(std::byte* to, const std::byte* from, std::size_t size,
                                              std::size_t to_reach, std::size_t from_reach) {
  constexpr std::size_t kAhead = 32 * kCacheLine;
  const std::size_t last = size - kCacheLine;
  if (std::max(to_reach, from_reach) <= kShortStream) {
    for (std::size_t at = 0; at < last; at += kCacheLine) copy_line<Register>(to + at, from + at);
  } else {
    for (std::size_t at = 0; at < last; at += kCacheLine) {
      if (at + kAhead < to_reach) ask_to_write(to + at + kAhead);
      if (at + kAhead < from_reach) __builtin_prefetch(from + at + kAhead);
      copy_line<Register>(to + at, from + at);
    }
  }
  copy_line<Register>(to + last, from + last);
}

#ifdef __x86_64__
// Intel's beat the loop unless the stream is long or cold enough to need prefetching. Before Ice Lake, which brought
// GFNI too, they are slow to start.
bool suits_string_moves(std::size_t size, std::size_t reach) {
  constexpr std::size_t kCachedStream = 256 << 10;
  return (size > kShortStream || __builtin_cpu_supports("gfni")) && reach <= kCachedStream && !caches_are_cold &&
         __builtin_cpu_is("intel");
}

[[gnu::target("avx2")]] void copy_lines_with_avx2(std::byte* to, const std::byte* from, std::size_t size,
                                                  std::size_t to_reach, std::size_t from_reach) {
  copy_lines<Bytes32>(to, from, size, to_reach, from_reach);
}
#endif

[[gnu::always_inline]] inline void copy_piece(std::byte* to, const std::byte* from, std::size_t size,
                                              std::size_t to_reach, std::size_t from_reach) {
  if (size < kCacheLine) return static_cast<void>(std::memcpy(to, from, size));
#ifdef __x86_64__
  if (suits_string_moves(size, std::max(to_reach, from_reach))) return static_cast<void>(std::memcpy(to, from, size));
  if (__builtin_cpu_is("amd")) to_reach = from_reach = 0;  // their own prefetching does better alone
  if (__builtin_cpu_supports("avx2")) return copy_lines_with_avx2(to, from, size, to_reach, from_reach);
#endif
  copy_lines<Bytes16>(to, from, size, to_reach, from_reach);
}

}  // namespace

void expect_cold_caches(bool are_cold) { caches_are_cold = are_cold; }

void ask_to_reuse(const std::byte* start, std::size_t size) {
  constexpr std::size_t kMostAtOnce = 32 * kCacheLine;  // more would hold up the reading
  for (std::size_t at = 0; at < std::min(size, kMostAtOnce); at += kCacheLine) ask_to_write(start + at);
}

void copy_to_shared(std::byte* to, const std::byte* from, std::size_t size, std::size_t following) {
  copy_piece(to, from, size, size, size + following);
}

void copy_from_shared(std::byte* to, const std::byte* from, std::size_t size, std::size_t following) {
  copy_piece(to, from, size, size + following, caches_are_cold ? size : 0);
}

}  // namespace tutti::os
