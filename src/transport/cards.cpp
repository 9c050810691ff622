#include "transport/cards.hpp"

#include <algorithm>

#include "os/cpus.hpp"

namespace tutti::transport {

std::vector<std::string> share_of_cards(const bootstrap::Job& job, const std::vector<std::string>& equal) {
  if (equal.size() < 2) return equal;
  const std::vector<host::Seat>& seats = job.seating.seats;
  const auto place = std::ranges::find(job.local_ranks, job.rank) - job.local_ranks.begin();
  const os::CpuList cpus = os::allowed_cpus();
  const auto is_near = [&](const std::string& card) { return job.seating.map.is_near(card, cpus); };
  const std::size_t count =
      std::clamp<std::size_t>(equal.size() / std::max<std::size_t>(job.local_ranks.size(), 1), 1, kMostCardsForARank);

  std::vector<std::string> cards = equal;
  const auto near =
      static_cast<std::size_t>(std::stable_partition(cards.begin(), cards.end(), is_near) - cards.begin());
  auto turn = place;
  if (near > 0 && near < cards.size() && place < std::ssize(seats)) {
    cards.resize(near);
    turn = std::count_if(seats.begin(), seats.begin() + place,
                         [&](host::Seat seat) { return seat.socket == seats[place].socket; });
  }
  std::rotate(cards.begin(), cards.begin() + static_cast<std::ptrdiff_t>(turn * count % cards.size()), cards.end());
  cards.resize(std::min(count, cards.size()));
  return cards;
}

}  // namespace tutti::transport
