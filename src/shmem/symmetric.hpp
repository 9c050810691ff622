// The memory that every PE has: the heap, and the executable's variables. Once made, it lasts as long as the process.
#pragma once

#include <array>

#include "onesided/space.hpp"
#include "shmem/teams.hpp"

namespace tutti::shmem {

// One stretch of it in this process. Its offsets mean the same at every PE.
struct Zone {
  std::uintptr_t begin = 0;
  std::uint64_t size = 0;
  onesided::Space* space = nullptr;
};

struct SymmetricMemory {
  // The heap comes first. An executable has a second writable segment for the large arrays of -mcmodel=medium.
  static constexpr int kMostZones = 4;
  std::array<Zone, kMostZones> all_zones;
  int zone_count = 0;

  int pe_count = 0;          // 0 unless OpenSHMEM is running
  Count heap_alignment = 0;  // that the heap's start has at every PE

  std::span<const Zone> zones() const { return std::span{all_zones}.first(zone_count); }
  const Zone& heap() const { return all_zones[0]; }
  // Null unless one zone has all those bytes.
  const Zone* zone_of(const void* address, Count size) const {
    for (const Zone& zone : zones()) {
      const std::uint64_t offset = reinterpret_cast<std::uintptr_t>(address) - zone.begin;
      if (offset < zone.size && static_cast<std::uint64_t>(size) <= zone.size - offset) return &zone;
    }
    return nullptr;
  }
};
inline constinit SymmetricMemory symmetric;

// Collective over `world`, whose PEs all pass the same size.
void make_symmetric_memory(const Ref<Comm>& world, Count heap_size);

[[noreturn]] void fail_not_running();
[[noreturn]] void fail_not_symmetric(const void* address, Count size, int pe);

inline void check_running() {
  if (symmetric.pe_count == 0) [[unlikely]]
    fail_not_running();
}

// Symmetric bytes at one PE.
struct Remote {
  onesided::Space& space;
  int pe;
  Count offset;
};

inline Remote locate(shmem_ctx_t ctx, const void* address, Count size, int pe) {
  if (ctx != SHMEM_CTX_DEFAULT || static_cast<unsigned>(pe) >= static_cast<unsigned>(symmetric.pe_count)) [[unlikely]] {
    check_running();
    pe = team_of(ctx).world_pe(pe);
  }
  const Zone* zone = symmetric.zone_of(address, size);
  if (!zone) [[unlikely]]
    fail_not_symmetric(address, size, pe);
  return {*zone->space, pe, static_cast<Count>(reinterpret_cast<std::uintptr_t>(address) - zone->begin)};
}

// A number for a symmetric address, which is the same at every PE.
std::uint64_t symmetric_name(const void* address);

}  // namespace tutti::shmem
