// The symmetric heap's collective calls. The program orders them, so they need no lock.
#include <algorithm>
#include <bit>
#include <cstring>

#include "base/immortal.hpp"
#include "coll/coll.hpp"
#include "onesided/arena.hpp"
#include "shmem/entry.hpp"
#include "shmem/environment.hpp"
#include "shmem/quiet.hpp"
#include "shmem/symmetric.hpp"

namespace tutti::shmem {
namespace {

using onesided::Arena;

Arena& heap_arena() {
  static Immortal<Arena> arena{static_cast<Count>(symmetric.heap().size)};
  return *arena;
}

Comm& all_pes() { return *find_team(SHMEM_TEAM_WORLD)->comm; }

std::byte* heap_address(Count offset) { return reinterpret_cast<std::byte*>(symmetric.heap().begin + offset); }

Count offset_of_block(const void* block) {
  check_running();
  const auto offset = static_cast<Count>(reinterpret_cast<std::uintptr_t>(block) - symmetric.heap().begin);
  if (heap_arena().size_at(offset)) return offset;
  fail(ErrorClass::base, "No block of the symmetric heap starts at {}. It may have been freed already.", block);
}

// A barrier that also finds the largest size asked for, so that the heaps stay alike even if the PEs' sizes differ.
std::uint64_t meet_and_agree(std::uint64_t size) {
  Comm& everyone = all_pes();
  finish_transfers_to_meet(everyone);
  return coll::allreduce(everyone, static_cast<Count>(std::min<std::uint64_t>(size, INT64_MAX)), OpId::mpi_max);
}

std::byte* take_block(std::uint64_t size, std::uint64_t alignment = 1) {
  const bool can_align = std::has_single_bit(alignment) && std::cmp_less_equal(alignment, symmetric.heap_alignment);
  const auto offset = can_align ? heap_arena().take(size, static_cast<Count>(alignment)) : std::nullopt;
  if (offset) return heap_address(*offset);
  debug_note(
      fmt::format("the symmetric heap of {} bytes has no room for {} more, aligned to {}; see SHMEM_SYMMETRIC_SIZE",
                  symmetric.heap().size, size, alignment));
  return nullptr;
}

}  // namespace

void* tutti_shmem_allocate(call_site site, size_t alignment, size_t size) {
  if (size == 0) return nullptr;
  return serve(site, [&] { return take_block(meet_and_agree(size), alignment); });
}

void* tutti_shmem_allocate_zeroed(call_site site, size_t count, size_t size) {
  std::uint64_t total = 0;
  if (__builtin_mul_overflow(count, size, &total) || total == 0) return nullptr;
  return serve(site, [&] {
    total = meet_and_agree(total);
    // Memory that was never handed out is zero, and stays free while it is not touched.
    const std::byte* const fresh = heap_address(heap_arena().high_water());
    std::byte* const block = take_block(total);
    if (block && block < fresh) {
      std::memset(block, 0, std::min<std::uint64_t>(total, fresh - block));
      coll::barrier(all_pes());
    }
    return block;
  });
}

void* tutti_shmem_reallocate(call_site site, void* block, size_t size) {
  if (!block) return tutti_shmem_allocate(site, 1, size);
  if (size == 0) {
    tutti_shmem_release(site, block);
    return nullptr;
  }
  return serve(site, [&]() -> void* {
    const Count offset = offset_of_block(block);
    const std::uint64_t agreed = meet_and_agree(size);
    if (heap_arena().resize(offset, agreed)) return block;
    std::byte* const larger = take_block(agreed);
    if (!larger) return nullptr;
    std::memcpy(larger, block, heap_arena().size_at(offset).value_or(0));
    heap_arena().give_back(offset);
    coll::barrier(all_pes());
    return larger;
  });
}

void tutti_shmem_release(call_site site, void* block) {
  if (!block) return;
  serve(site, [&] {
    const Count offset = offset_of_block(block);
    finish_transfers_to_meet(all_pes());
    coll::barrier(all_pes());
    heap_arena().give_back(offset);
  });
}

}  // namespace tutti::shmem
