#pragma once

#include <array>
#include <vector>

#include "base/immortal.hpp"
#include "p2p/early.hpp"

namespace tutti::p2p {

// One lane's point-to-point state, under that lane's lock.
struct alignas(kCacheLine) Station {
  // Null if there is none. A spare transfer has no handle, so that a stale one is refused.
  [[gnu::always_inline]] Transfer* take_spare() {
    Transfer* const transfer = spare;
    if (!transfer) [[unlikely]]
      return nullptr;
    spare = transfer->next_spare;
    handle_table<Request>.set(transfer->index(), static_cast<Request*>(transfer));
    return transfer;
  }

  [[gnu::always_inline]] Transfer& take_transfer(engine::Lane& lane) {
    Transfer* const transfer = take_spare();
    return transfer ? *transfer : make_transfer(lane);
  }

  [[gnu::noinline]] Transfer& make_transfer(engine::Lane& lane) { return *transfers.emplace_back(new Transfer{lane}); }

  void give_back(Transfer& transfer) {
    handle_table<Request>.set(transfer.index(), nullptr);
    transfer.next_spare = spare;
    spare = &transfer;
  }

  Transfer* spare = nullptr;
  PostedReceives<Transfer> posted;
  WaitingMessages<Early> early;
  std::vector<Transfer*> transfers;  // all that were ever made

  std::uint32_t claims_in_use = 0;
  std::size_t spare_early_count = 0;
  std::array<void*, 512> spare_early{};
};

inline constinit Immortal<std::array<Station, kLanes>> stations;

inline Station& station_of(const engine::Lane& lane) { return (*stations)[lane.number]; }

// Transfer::dispose, inline. Do not hold the lane's lock, which a communicator's destructor takes.
[[gnu::always_inline]] inline void recycle(Transfer& transfer) {
  transfer.comm = {};
  if (transfer.layout) [[unlikely]]
    transfer.layout = {};
  transfer.persistent = false;
  const std::lock_guard hold{transfer.lane};
  station_of(transfer.lane).give_back(transfer);
}

}  // namespace tutti::p2p
