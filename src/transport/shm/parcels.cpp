#include "transport/shm/parcels.hpp"

#include <bit>

namespace tutti::transport::shm {

Parcel Parcels::take_from_home() {
  if (at_home_ == 0 && own_.returned.load(std::memory_order_relaxed) != 0) at_home_ = own_.returned.exchange(0);
  if (at_home_ == 0) return Parcel::none;
  const std::byte* start = own_.parcels[std::countr_zero(at_home_)].data();
  at_home_ &= at_home_ - 1;
  return static_cast<Parcel>(start - contents(Parcel::none));
}

void Parcels::send_home(Parcel parcel) {
  Depot& home = depots_[static_cast<std::uint64_t>(parcel) / sizeof(Depot)];
  home.returned.fetch_or(1U << (contents(parcel) - home.parcels[0].data()) / Depot::kParcelSize);
}

}  // namespace tutti::transport::shm
