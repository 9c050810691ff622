// The ways of a Space that go through a Line, and waiting for them.
#include <algorithm>

#include "engine/peers.hpp"
#include "engine/wait.hpp"
#include "onesided/line.hpp"
#include "onesided/space.hpp"

namespace tutti::onesided {
namespace {

// A smaller put rides in a frame, which is quicker than a registered transfer and never splits a word.
constexpr Count kSmallestNativePut = 257;

// Sends what needs no answer.
void tell_or_lend(Line& line, engine::Header header, Bytes prefix, const Buffer& body) {
  if (body.is_on_device()) {
    // Now and at once, so that a failure is this call's and leaves no half of a message.
    std::vector<std::byte> on_host(body.size);
    copy(body, Buffer::of(on_host));
    return line.tell(header, prefix, Buffer::of(on_host));
  }
  if (body.size <= kCopyLimit) return line.tell(header, prefix, body);
  line.lend(header, prefix, body);
}

}  // namespace

template <class Condition>
void Space::wait_on_line(int rank, Condition holds) {
  const PeerId peer = comm_->group->peer(rank);
  const auto look = [&] {
    const std::lock_guard hold{lane_};
    Line& line = Line::of(lane_, peer);
    if (holds(line)) return true;
    line.channel.expect_answer();
    return false;
  };
  try {
    // The target's helper thread answers whatever its program does, so this wait is no sign of a deadlock.
    engine::wait_until(look, {.need = {.kind = Need::Kind::outside, .comm = comm_.get(), .rank = rank}});
  } catch (const Error&) {
    const std::lock_guard hold{lane_};
    Line::of(lane_, peer).forget_results(card(rank).id);
    throw;
  }
}

// Runs `send` under the lane's lock once the line has room, and again for as long as it returns false.
template <class Send>
void Space::with_line(int rank, Send send) {
  wait_on_line(rank, [&](Line& line) {
    if (line.is_congested() || !send(line)) return false;
    transport::Link* link = line.channel.link();
    if (members_[rank].doorbell || !link || link->reaches_memory())
      may_be_overtaken_.store(true, std::memory_order_release);
    // Its program may be spinning on the memory with no call of ours, and this one may never wait.
    if (watched_ == Watched::yes && members_[rank].doorbell && link) link->nudge();
    if (!members_[rank].busy.load(std::memory_order_relaxed)) {
      members_[rank].place_in_busy = static_cast<int>(busy_.size());
      busy_.push_back(rank);
      members_[rank].busy.store(true, std::memory_order_release);
      any_busy_.store(true, std::memory_order_release);
    }
    return true;
  });
}

void Space::send_transfer(int rank, Direction direction, const Buffer& here, const Place& there) {
  if (transfer_natively(rank, direction, here, there)) return;
  with_line(rank, [&](Line& line) {
    if (direction == Direction::put) {
      tell_or_lend(line, line.header_for(Verb::put, card(rank).id, there), {}, here);
    } else {
      line.ask(line.header_for(Verb::get, card(rank).id, there), {}, {}, here);
    }
    return true;
  });
}

// Empty if the link has no transfers of its own, is not up yet, or the owner cannot register that piece.
std::optional<transport::RemoteAddress> Space::exposure_of(int rank, Count piece) {
  {
    const std::lock_guard hold{lane_};
    transport::Link* link = lane_.channel(comm_->group->peer(rank)).link();
    if (!link || !link->reaches_memory()) return std::nullopt;
    if (const auto known = exposures_.find({rank, piece}); known != exposures_.end()) return known->second;
  }
  std::optional<transport::RemoteAddress> start;
  with_line(rank, [&](Line& line) {
    line.ask(message(Verb::expose, card(rank).id, piece), {}, {}, Buffer::of(bytes_of(start)));
    return true;
  });
  flush_local(rank);
  const std::lock_guard hold{lane_};
  return exposures_[{rank, piece}] = start;
}

bool Space::transfer_natively(int rank, Direction direction, const Buffer& here, const Place& there) {
  if (members_[rank].doorbell || card(rank).is_dynamic || card(rank).kind != MemoryKind::host || !here.is_plain() ||
      there.layout)
    return false;
  if (direction == Direction::put && there.size < kSmallestNativePut) return false;
  constexpr Count kPiece = Segment::kPieceSize;
  const Count end = there.offset + there.size;
  for (Count piece = there.offset / kPiece; piece * kPiece < end; ++piece) {
    if (!exposure_of(rank, piece)) return false;
  }
  for (Count at = there.offset, length = 0; at < end; at += length) {
    length = std::min(end - at, kPiece - at % kPiece);
    const MutableBytes bytes{here.data + (at - there.offset), static_cast<std::size_t>(length)};
    transport::RemoteAddress remote = exposure_of(rank, at / kPiece).value_or(transport::RemoteAddress{});
    remote.address += at % kPiece;
    with_line(rank, [&](Line& line) {
      if (direction == Direction::get) return line.get_natively(bytes, remote);
      return line.put_natively(bytes, remote, there.size <= kCopyLimit);
    });
  }
  return true;
}

void Space::send_update(int rank, const Place& at, const Update& update, const Buffer& operand,
                        const Buffer& previous) {
  with_line(rank, [&](Line& line) {
    const engine::Header header = line.header_for(Verb::update, card(rank).id, at);
    if (previous.size == 0) {
      tell_or_lend(line, header, bytes_of(update), operand);
    } else {
      line.ask(header, bytes_of(update), operand, previous);
    }
    return true;
  });
}

void Space::send_update(int rank, Count offset, const WordUpdate& update, void* previous) {
  with_line(rank, [&](Line& line) {
    const engine::Header header = message(Verb::word, card(rank).id, offset, update.width);
    if (previous) {
      line.ask(header, bytes_of(update), {}, Buffer::of(previous, update.width));
    } else {
      tell_or_lend(line, header, bytes_of(update), {});
    }
    return true;
  });
}

void Space::send_lock_note(const LockNote& note) {
  with_line(note.to, [&](Line& line) {
    line.tell(message(Verb::lock, card(note.to).id, own_->index()), bytes_of(note), {});
    follow_up(line.channel, note);
    return true;
  });
}

// Waits for what has been started so far, and not for what other threads start meanwhile.
void Space::settle(std::span<const int> ranks, Depth depth) {
  constexpr int kPromptLooks = 64;
  if (depth == Depth::remote) {
    const std::lock_guard hold{lane_};
    for (const int rank : ranks) Line::of(lane_, comm_->group->peer(rank)).confirm();
  }
  for (const int rank : ranks) {
    std::optional<Line::Mark> mark;
    std::optional<Line::Fault> fault;
    os::Nanoseconds began = 0;  // reading the clock for a prompt answer would delay it
    int looks = 0;
    wait_on_line(rank, [&](Line& line) {
      if (!mark) mark = line.mark();
      if (!line.has_passed(*mark)) {
        if (++looks == kPromptLooks) began = os::now();
        return false;
      }
      fault = line.take_fault(card(rank).id);
      if (line.is_idle()) retire(rank);
      return true;
    });
    if (looks > 0) note_answer(rank, began == 0 ? 0 : os::now() - began);
    if (fault && fault->kind == ErrorClass::rma_range) fail_outside(rank, fault->bounds);
    if (fault && fault->kind == ErrorClass::other)
      fail(fault->kind,
           "A GPU has failed in a transfer to or from {}, there or here.\nCheck for an earlier kernel that has failed.",
           engine::describe(comm_->group->peer(rank)));
    if (fault) fail(fault->kind, "A transfer to or from {} failed.", engine::describe(comm_->group->peer(rank)));
  }
}

void Space::retire(int rank) {
  if (!members_[rank].busy.load(std::memory_order_relaxed)) return;
  members_[busy_.back()].place_in_busy = members_[rank].place_in_busy;
  busy_[members_[rank].place_in_busy] = busy_.back();
  busy_.pop_back();
  members_[rank].busy.store(false, std::memory_order_release);
  if (!busy_.empty()) return;
  any_busy_.store(false, std::memory_order_release);
  may_be_overtaken_.store(false, std::memory_order_release);
}

std::vector<int> Space::busy_ranks() {
  const std::lock_guard hold{lane_};
  return busy_;
}

void Space::flush(int rank) {
  if (is_busy(rank)) settle({&rank, 1}, Depth::remote);
  fence();
}

void Space::flush_all() {
  if (is_busy()) settle(busy_ranks(), Depth::remote);
  fence();
}

void Space::flush_local(int rank) {
  if (is_busy(rank)) settle({&rank, 1}, Depth::local);
}

void Space::flush_local_all() {
  if (is_busy()) settle(busy_ranks(), Depth::local);
}

void Space::finish_when_local(int rank, Request& request) {
  const std::lock_guard hold{lane_};
  Line& line = Line::of(lane_, comm_->group->peer(rank));
  line.finish_at(line.mark(), request);
}

}  // namespace tutti::onesided
