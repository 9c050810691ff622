#include "p2p/credit.hpp"

#include <algorithm>
#include <utility>

#include "base/settings.hpp"
#include "engine/failure.hpp"

namespace tutti::p2p {
namespace {

void send_credit(engine::Channel& to, Count amount) {
  engine::Header header = engine::header_of(engine::Kind::credit, 0);
  header.first = static_cast<std::uint64_t>(amount);
  to.send(header);
}

void on_credit(engine::Lane& /*lane*/, engine::Arrival& arrival) {
  arrival.channel.credit.spent -= static_cast<Count>(arrival.header.first);
}

Count read_limit() {
  try {
    return setting("TUTTI_UNEXPECTED_LIMIT").number();
  } catch (const Error& error) {
    engine::die("a setting makes no sense", error.detail);
  }
}

const engine::HandlerRegistration kCreditHandler{engine::Kind::credit, on_credit};

}  // namespace

[[gnu::noinline]] void settle_credit(engine::Lane& lane, engine::Channel& sender) {
  auto& credit = sender.credit;
  const Count repaid = std::min(credit.granted, credit.to_return);
  credit.granted -= repaid;
  credit.to_return -= repaid;
  station_of(lane).credit_granted -= repaid;
  if (credit.to_return >= kAllowance / 2) send_credit(sender, std::exchange(credit.to_return, 0));
}

bool lend_credit(engine::Lane& lane, engine::Channel& sender, Count size) {
  static const Count limit = read_limit();
  constexpr Count kSpare = kAllowance / 4;
  const Count loan = charge_for(size) + kSpare;
  Station& station = station_of(lane);
  if (station.credit_granted + loan > limit) return false;
  station.credit_granted += loan;
  sender.credit.granted += loan;
  send_credit(sender, kSpare);
  return true;
}

}  // namespace tutti::p2p
