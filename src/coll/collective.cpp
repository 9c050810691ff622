#include "coll/collective.hpp"

#include <new>

#include "engine/wait.hpp"
#include "engine/yielding.hpp"
#include "object/comm_details.hpp"
#include "p2p/p2p.hpp"
#include "p2p/quick.hpp"

namespace tutti::coll {

Collective::Collective(Comm& communicator, Signature called)
    : comm{communicator},
      state{State::of(communicator)},
      series{state.series_of(called.form)},
      signature{called},
      sequence_{series.calls++} {
  state.history.add(signature);
  tag_ = Tag::of(signature.kind, signature.form, signature.root == kRoot ? comm.rank : signature.root, sequence_);
  if (state.neighbourhood && sequence_ >= state.calls_without_neighbourhood) neighbourhood_ = state.neighbourhood.get();
}

void Collective::enter(Routine routine) {
  routine_ = std::move(routine);
  paused_ = routine_.handle();
  if (paused_) resume();
}

void Collective::resume() {
  std::exchange(paused_, {}).resume();
  try {
    routine_.await_resume();
  } catch (...) {
    note_exception();
  }
}

bool Collective::advance() {
  if (!pending_.empty() && !settle_transfers()) return false;
  if (paused_) resume();
  return true;
}

void Collective::wait_to_end() {
  while (!has_ended()) {
    for (const Pending& transfer : pending_) engine::wait(*transfer.request);
    advance();
  }
  engine::flush_held_frames();
  check();
}

void Collective::end() {
  routine_ = {};
  arena_.rewind({});
}

void Collective::list_needs(std::vector<Need>& needs) const {
  if (pending_.empty()) needs.push_back({.kind = Need::Kind::members, .comm = &comm});
  for (const Pending& transfer : pending_) {
    if (!transfer.request->is_done()) transfer.request->list_needs(needs);
  }
}

[[gnu::noinline]] void Collective::send(const p2p::Route& to, const Buffer& data) {
  if (data.size == 0 || to.rank == kProcNull) return;
  Request& request = p2p::isend(to, is_spoilt() ? Buffer{} : data);
  if (&request != &finished_request()) track({&request, 0, to.rank});
}

[[gnu::noinline]] bool Collective::try_receive(const p2p::Route& from, const Buffer& data) {
  Status status;
  if (!p2p::quick::recv(from, data, &status, false)) return false;
  if (status.bytes == 0) note_failure_at(from.rank);
  return true;
}

[[gnu::noinline]] void Collective::receive_unless(const p2p::Route& from, const Buffer& data,
                                                  const std::function<bool()>& is_needless) {
  post_expected(0);  // their senders may be waiting for them
  Request* const request = &p2p::irecv(from, data);
  engine::wait_until([&] { return request->is_done() || is_needless(); }, {.requests = {&request, 1}});
  if (request->is_done()) return settle({request, data.size, from.rank});
  request->cancel();
  request->dispose();
}

void Collective::post_receive(Comm& via, int rank, const Buffer& data) {
  post_expected(0);  // one of them may be from the same rank
  track({&p2p::irecv(route_to(via, rank), data), data.size, rank});
}

// Takes as many as it can from `first` on, and returns the next.
[[gnu::flatten]] std::size_t Collective::take_from_rings(std::size_t first) {
  Comm& via = *expected_[first].via;
  engine::Lane* const lane = p2p::quick::enter_lane(via);
  if (!lane) return first;
  const p2p::Route route = route_to(via, 0);
  const std::uint64_t context = route.context();
  const std::size_t count = p2p::quick::may_receive_within(*lane) ? expected_count_ : 0;
  std::size_t next = first;
  for (Status status; next < count && expected_[next].via == &via; ++next) {
    const auto [_, rank, data, size] = expected_[next];
    if (!p2p::quick::receive_within(*lane, via, p2p::Key::of(context, rank, route.tag), Buffer::of(data, size), status))
      break;
    if (status.bytes == 0) [[unlikely]]
      note_failure_at(rank);
    if (next != first || count < 3 || size > engine::Channel::kSlotSize) continue;
    // Once the first has come the others mostly have too, and their lines can travel together.
    for (std::size_t later = next + 1; later < count && expected_[later].via == &via; ++later) {
      if (const engine::Channel* sender = lane->find_channel(via.peers->peer(expected_[later].rank)))
        sender->look_ahead();
    }
  }
  lane->leave_as_owner();
  return next;
}

void Collective::take_expected() {
  engine::flush_held_frames();
  std::size_t taken = 0;
  const auto has_all = [&] { return (taken = take_from_rings(taken)) == expected_count_; };
  if (!has_all() && (!pending_.empty() || !engine::glance_between_turns(has_all))) return post_expected(taken);
  expected_count_ = 0;
}

[[gnu::noinline]] void Collective::post_expected(std::size_t first) {
  const std::size_t count = std::exchange(expected_count_, 0);
  for (const auto [via, rank, data, size] : std::span{expected_}.subspan(first, count - first)) {
    track({&p2p::irecv(route_to(*via, rank), Buffer::of(data, size)), size, rank});
  }
}

void Collective::copy(const Buffer& from, const Buffer& to) {
  if (from.size > to.size) [[unlikely]]
    note_truncation(comm.rank, to.size);
  if (from.size > kBetweenPolls && !pending_.empty() && from.data != to.data && from.is_plain() && to.is_plain())
    return copy_while_polling(from, to);
  tutti::copy(from, to);
}

// The other ranks' halves of the transfers would otherwise wait for this copy.
[[gnu::noinline]] void Collective::copy_while_polling(const Buffer& from, const Buffer& to) {
  const engine::Attentive attentive;
  Count done = 0;
  for (; done < from.size && !pending_.front().request->is_done(); done += kBetweenPolls) {
    engine::progress();
    tutti::copy(from.part(done, kBetweenPolls), to.part(done));
  }
  tutti::copy(from.part(done), to.part(done));
}

void Collective::track(const Pending& transfer) {
  if (transfer.request->is_done()) return settle(transfer);
  pending_.push_back(transfer);
}

bool Collective::settle_transfers() {
  for (; !pending_.empty() && pending_.back().request->is_done(); pending_.pop_back()) settle(pending_.back());
  return pending_.empty();
}

void Collective::settle(const Pending& transfer) {
  Request& request = *transfer.request;
  request.conclude();
  if (request.status.error == ErrorClass::truncate) {
    note_truncation(transfer.rank, transfer.expected);
  } else if (request.status.error != ErrorClass::success) {
    note_error({request.status.error, request.explain_error()});
  } else if (transfer.expected > 0 && request.status.bytes == 0) {
    note_failure_at(transfer.rank);
  }
  request.dispose();
}

void Collective::note_error(Error error) {
  if (!error_) error_ = std::move(error);
}

void Collective::note_truncation(int sender, Count room) {
  note_error({ErrorClass::truncate, fmt::format("Rank {} sent more than the {} bytes that this rank expects from it. "
                                                "Give counts and datatypes that describe the same data on both.",
                                                sender, room)});
}

[[gnu::noinline]] void Collective::note_failure_at(int rank) {
  note_error({comm.revoked ? ErrorClass::revoked : ErrorClass::proc_failed,
              fmt::format("The collective had failed at rank {}, whose data this rank needs.", rank)});
}

void Collective::note_revocation() {
  note_error({ErrorClass::revoked, fmt::format("The communicator, {}, has been revoked.", describe(comm))});
}

void Collective::note_exception() {
  try {
    throw;
  } catch (Error& error) {
    note_error(std::move(error));
  } catch (const std::bad_alloc&) {
    note_error({ErrorClass::no_mem, "There is not enough memory for the collective's temporary buffers."});
  }
}

}  // namespace tutti::coll
