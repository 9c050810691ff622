#include "tools/check/buffers.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "os/mapping.hpp"
#include "os/process.hpp"
#include "tools/check/findings.hpp"
#include "tools/check/marks.hpp"
#include "tools/check/stretches.hpp"

namespace tutti::tools::check {
namespace {

// glibc puts two words before each block: the size of a free neighbour, and its own size with three flags.
constexpr std::uintptr_t kWord = sizeof(std::size_t);
constexpr std::uintptr_t kChunkFlags = 7;
constexpr std::uintptr_t kIsMapped = 2;

[[gnu::no_sanitize_address]] std::uintptr_t word_at(std::uintptr_t address) {
  return *reinterpret_cast<const volatile std::uintptr_t*>(address);
}

std::uintptr_t start_of_heap() {
  constexpr std::size_t kStartBrk = 47;
  return round_up(os::stat_field("self", kStartBrk), 2 * kWord);
}

// Data can look like a header, so only the chain of sizes from the heap's start shows that a block begins here.
bool is_block_of_heap(std::uintptr_t block, std::uintptr_t heap) {
  static std::atomic<std::int64_t> steps_left{64 << 20};
  std::uintptr_t at = heap + 2 * kWord;
  while (at < block && --steps_left > 0) {
    const std::uintptr_t size = word_at(at - kWord) & ~kChunkFlags;
    if (size < 4 * kWord || size % (2 * kWord) != 0 || size > block - at) return false;
    at += size;
  }
  return at == block;
}

// The bytes that the block can hold, if there is a block and they are fewer than `needed`.
std::optional<std::uintptr_t> find_short_block(std::uintptr_t block, std::uintptr_t needed) {
  static const std::uintptr_t heap = start_of_heap();
  const bool is_in_heap = heap != 0 && block > heap && block < reinterpret_cast<std::uintptr_t>(sbrk(0));
  if (block % (2 * kWord) != 0 || (!is_in_heap && block % os::page_size() != 2 * kWord)) return std::nullopt;
  const std::uintptr_t header = word_at(block - kWord);
  const std::uintptr_t size = header & ~kChunkFlags;
  const std::uintptr_t room = size - (is_in_heap ? kWord : 2 * kWord);
  if (size < 4 * kWord || room >= needed) return std::nullopt;
  const bool is_mapped_block =
      header % os::page_size() == kIsMapped && size >= (128 << 10) && word_at(block - 2 * kWord) == 0;
  return (is_in_heap ? is_block_of_heap(block, heap) : is_mapped_block) ? std::optional{room} : std::nullopt;
}

}  // namespace

void check_no_overlap(const Buffer& written, CallSite site) {
  if (written.is_contiguous()) return;
  std::vector<Run> runs = list_stretches(written);
  std::ranges::sort(runs, {}, &Run::offset);
  const auto twice =
      std::ranges::adjacent_find(runs, [](Run one, Run next) { return one.offset + one.length > next.offset; });
  if (twice == runs.end()) return;
  report_error(
      Origin::of(site), {}, "the datatype that receives overlaps itself",
      fmt::format("The byte at offset {} would be written twice. Only a datatype that sends may repeat a place.",
                  twice[1].offset - Run{}.address(written)));
}

void check_within_block(const Buffer& buffer, CallSite site) {
  if (!buffer.is_plain() || is_marking_memory())
    return;  // those tools have allocators of their own, and say it themselves
  if (const auto room = find_short_block(reinterpret_cast<std::uintptr_t>(buffer.data), buffer.size)) {
    report_error(Origin::of(site), {}, "the count runs past the end of a heap block",
                 fmt::format("The count and datatype make {} bytes, but the block from malloc holds at most {}.",
                             buffer.size, *room));
  }
}

}  // namespace tutti::tools::check
