// Buffers that travel with their frames, from rank to rank.
//
// A line of a queue crosses between cores twice for each use: to its reader, and back when it is written again.
// A parcel stays with its reader, which puts its own next frame in it while the lines are still in its cache.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include "base/types.hpp"

namespace tutti::transport::shm {

// The parcels that one lane of a rank starts with.
struct Depot {
  static constexpr int kParcels = 16;
  static constexpr std::size_t kParcelSize = 32 << 10;

  std::atomic<std::uint32_t> returned;  // a bit for each that has been sent home
  alignas(4096) std::array<std::array<std::byte, kParcelSize>, kParcels> parcels;
};

// Its offset from the lane's first depot, which is the same for all ranks.
enum class Parcel : std::uint64_t { none };

// The parcels that a lane holds now. Having none costs only speed, so they may be kept or lost.
class Parcels {
 public:
  static constexpr int kMostHeld = 2 * Depot::kParcels;

  struct Return {
    void operator()(const std::byte* /*payload*/) const { parcels->add(parcel); }
    Parcels* parcels;
    Parcel parcel;
  };

  Parcels(Depot* depots, int own_place) : depots_{depots}, own_{depots[own_place]} {}

  std::byte* contents(Parcel parcel) const {
    return reinterpret_cast<std::byte*>(depots_) + static_cast<std::uint64_t>(parcel);
  }

  Parcel take() { return count_ > 0 ? (--count_, held_[first_++ % kMostHeld]) : take_from_home(); }

  // `read` reads a long frame, which is in this parcel or else in a queue. It may go on to read the next.
  template <class Read>
  [[gnu::always_inline]] void while_open(Parcel parcel, Read read) {
    const Parcel outer = std::exchange(open_, parcel);
    read();
    if (open_ != Parcel::none) add(open_);
    open_ = outer;
  }

  // Leaves the contents of the open parcel, if there is one, as they are until it is added.
  Parcel set_aside() { return std::exchange(open_, Parcel::none); }
  void add(Parcel parcel) {
    if (count_ == kMostHeld) return send_home(parcel);
    held_[(first_ + count_++) % kMostHeld] = parcel;
  }

 private:
  Parcel take_from_home();
  void send_home(Parcel parcel);

  Depot* const depots_;
  Depot& own_;
  Parcel open_ = Parcel::none;
  unsigned first_ = 0;
  int count_ = 0;
  std::uint32_t at_home_ = (1U << Depot::kParcels) - 1;
  std::array<Parcel, kMostHeld> held_{};  // used in the order in which they came, which the hardware then prefetches
};

}  // namespace tutti::transport::shm
