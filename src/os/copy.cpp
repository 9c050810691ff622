#include "os/copy.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/types.hpp"
#include "os/clock.hpp"

namespace tutti::os {
namespace {

using Bytes16 [[gnu::vector_size(16)]] = char;
using Bytes32 [[gnu::vector_size(32)]] = char;

template <class Register>
[[gnu::always_inline]] inline void copy_line(std::byte* to, const std::byte* from) {
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kCacheLine; at += sizeof(Register)) {
    Register value;
    std::memcpy(&value, from + at, sizeof value);
    std::memcpy(to + at, &value, sizeof value);
  }
}

// The hardware's own prefetching stops at each page, and a long message's pages are seldom in the cache. Its next piece
// usually follows in the private memory, whereas the shared lines that follow may be in use.
template <class Register>
[[gnu::always_inline]] inline void copy_lines(std::byte* to, const std::byte* from, std::size_t size, Shared shared) {
  constexpr std::size_t kAhead = 32 * kCacheLine;
  constexpr std::size_t kLongPiece = 16 << 10;
  const std::size_t last = size - kCacheLine;
  for (std::size_t at = 0; at < last; at += kCacheLine) {
    if (size >= kLongPiece) {
      if (shared == Shared::source || at + kAhead < size) ask_to_write(to + at + kAhead);
      if (shared == Shared::target || at + kAhead < size) __builtin_prefetch(from + at + kAhead);
    }
    copy_line<Register>(to + at, from + at);
  }
  copy_line<Register>(to + last, from + last);
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void copy_lines_with_avx2(std::byte* to, const std::byte* from, std::size_t size,
                                                  Shared shared) {
  copy_lines<Bytes32>(to, from, size, shared);
}
#endif

void copy_by_vectors(std::byte* to, const std::byte* from, std::size_t size, Shared shared) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return copy_lines_with_avx2(to, from, size, shared);
#endif
  copy_lines<Bytes16>(to, from, size, shared);
}

void copy_as_string(std::byte* to, const std::byte* from, std::size_t size) {
#ifdef __x86_64__
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");  // which memcpy avoids on some
#else
  std::memcpy(to, from, size);
#endif
}

// A string instruction writes whole lines without first fetching them, but on some processors has few under way at
// once. Either way can be several times as fast as the other, by model, distance and alignment, so a few copies are
// timed.
class Contest {
 public:
  void copy(std::byte* to, const std::byte* from, std::size_t size, Shared shared) {
    constexpr unsigned kCold = 64;  // these mostly touch new pages, and would tell nothing
    constexpr unsigned kFirstTrials = kCold + 16;
    constexpr unsigned kPeriod = 101;  // a prime, so that the trials meet every piece of a message
    const bool is_trial = ++copies_ > kCold && (copies_ <= kFirstTrials || copies_ % kPeriod == 0);
    const bool as_string = is_trial ? copies_ % 2 != 0 : cost_[1] < cost_[0];
    const Nanoseconds start = is_trial ? now() : 0;
    as_string ? copy_as_string(to, from, size) : copy_by_vectors(to, from, size, shared);
    if (!is_trial) [[likely]]
      return;
    __sync_synchronize();  // the stores count too
    const float cost = static_cast<float>(now() - start) / static_cast<float>(size);
    // An interrupt or a first touch of a page must not decide.
    float& usual = cost_[as_string];
    usual = copies_ <= kFirstTrials ? std::min(usual, cost) : usual + (std::min(cost, 2 * usual) - usual) / 4;
  }

 private:
  unsigned copies_ = 0;
  std::array<float, 2> cost_{1e3, 1e3};
};

[[gnu::tls_model("initial-exec")]] constinit thread_local std::array<Contest, 8> contests;

}  // namespace

void ask_to_reuse(const std::byte* start, std::size_t size) {
  constexpr std::size_t kMostAtOnce = 32 * kCacheLine;  // more would hold up the reading
  for (std::size_t at = 0; at < std::min(size, kMostAtOnce); at += kCacheLine) ask_to_write(start + at);
}

void copy_between_cores(std::byte* to, const std::byte* from, std::size_t size, Shared shared) {
  constexpr std::size_t kShortestString = 2 << 10;
  constexpr std::size_t kLong = 8 << 10;
  if (size < kShortestString) return copy_by_vectors(to, from, size, shared);
  const bool are_aligned = (reinterpret_cast<std::uintptr_t>(to) ^ reinterpret_cast<std::uintptr_t>(from)) % 32 == 0;
  contests[4 * static_cast<int>(shared) + 2 * (size >= kLong) + are_aligned].copy(to, from, size, shared);
}

}  // namespace tutti::os
