#include "p2p/early.hpp"

#include <new>

#include "engine/failure.hpp"
#include "p2p/rendezvous.hpp"

namespace tutti::p2p {

static_assert(sizeof(Early) <= engine::Channel::kChargePerMessage);

void* Early::operator new(std::size_t size, engine::Lane& lane) {
  Station& station = station_of(lane);
  return station.spare_early_count > 0 ? station.spare_early[--station.spare_early_count] : ::operator new(size);
}

void Early::operator delete(Early* early, std::destroying_delete_t) {
  Station& station = station_of(early->lane);
  early->~Early();
  if (station.spare_early_count == station.spare_early.size()) return ::operator delete(early);
  station.spare_early[station.spare_early_count++] = early;
}

void add_early(Early& early) {
  station_of(early.lane).early.add(early);
  report_early(early, Stage::unexpected);
}

void report_early(const Early& early, Stage stage) {
  if (engine::is_observed(engine::kTransfersAreWatched)) [[unlikely]] {
    engine::observer.load()->on_transfer({.stage = stage,
                                          .context = Context::from_bits(early.key.context),
                                          .rank = early.key.source(),
                                          .tag = early.key.tag(),
                                          .bytes = early.offer.size,
                                          .peer = early.from.peer,
                                          .message = &early});
  }
}

Buffer Early::hold_data() {
  if (offer.size > static_cast<Count>(short_data_.size())) {
    try {
      long_data_ = engine::spare_bytes(offer.size);
    } catch (const std::bad_alloc&) {
      engine::die("out of memory", "There is no room for a message that came before its receive.");
    }
  }
  data_ = long_data_ ? long_data_.get() : short_data_.data();
  arriving_ = true;
  return Buffer::of(data_, offer.size);
}

bool Early::hold_in_place(engine::Arrival& arrival) {
  held_ = arrival.hold();
  data_ = held_.get();
  return data_ != nullptr;
}

void Early::complete(ErrorClass outcome) {
  arriving_ = false;
  outcome_ = outcome;
  if (receive_ || discarded_) hand_over();
}

void Early::deliver(Transfer& receive) {
  if (!data_) {
    accept(receive, offer, token);
    delete this;
    return;
  }
  if (token != 0) answer_done(from, token, ErrorClass::success);
  receive_ = &receive;
  if (!arriving_) hand_over();
}

bool Early::try_deliver(const Buffer& to, Status& result) {
  if (!data_ || arriving_ || token != 0 || outcome_ != ErrorClass::success || offer.size > to.size) return false;
  station_of(lane).early.remove(*this);
  copy(Buffer::of(data_, offer.size), to);
  result = status();
  hand_over();
  return true;
}

void Early::discard() {
  if (token != 0) answer_dropped(from, token);
  discarded_ = true;
  if (!arriving_) hand_over();
}

void Early::hand_over() {
  if (data_) from.return_credit(offer.size);
  if (receive_) {
    copy(Buffer::of(data_, offer.size), receive_->buffer);
    receive_->complete(outcome_);
  }
  delete this;
}

}  // namespace tutti::p2p
