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
// In a dynamic segment each transfer first asks where its bytes are.
constexpr Count kSmallestNativeDynamic = 64 << 10;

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

// Each part lies within a piece. Empty if the link has no transfers of its own, is not up yet, or the owner cannot
// register them all. Memory may be detached at any time, so of a dynamic segment nothing is remembered.
std::vector<transport::RemoteAddress> Space::exposures_of(int rank, std::span<const Interval> parts) {
  constexpr Count kPiece = Segment::kPieceSize;
  const bool is_dynamic = card(rank).is_dynamic;
  std::vector<std::optional<transport::RemoteAddress>> starts(parts.size());
  std::vector<std::size_t> unknown;
  {
    const std::lock_guard hold{lane_};
    transport::Link* link = lane_.channel(comm_->group->peer(rank)).link();
    if (!link || !link->reaches_memory()) return {};
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const auto known = exposures_.find({rank, parts[i].begin / kPiece});
      known == exposures_.end() ? unknown.push_back(i) : void(starts[i] = known->second);
    }
  }
  for (const std::size_t i : unknown) {
    const Interval asked = is_dynamic ? parts[i] : Interval{parts[i].begin / kPiece * kPiece, parts[i].end};
    with_line(rank, [&](Line& line) {
      line.ask(message(Verb::expose, card(rank).id, asked.begin, asked.size()), {}, {},
               Buffer::of(bytes_of(starts[i])));
      return true;
    });
  }
  if (!unknown.empty()) flush_local(rank);
  if (!unknown.empty() && !is_dynamic) {
    const std::lock_guard hold{lane_};
    for (const std::size_t i : unknown) exposures_[{rank, parts[i].begin / kPiece}] = starts[i];
  }
  std::vector<transport::RemoteAddress> places;
  for (std::size_t i = 0; const auto& start : starts) {
    if (!start) return {};
    places.push_back({start->address + (is_dynamic ? 0 : parts[i++].begin % kPiece), start->key});
  }
  return places;
}

bool Space::transfer_natively(int rank, Direction direction, const Buffer& here, const Place& there) {
  if (members_[rank].doorbell || card(rank).kind != MemoryKind::host || !here.is_plain() || there.layout) return false;
  const Count smallest = card(rank).is_dynamic         ? kSmallestNativeDynamic
                         : direction == Direction::put ? kSmallestNativePut
                                                       : 0;
  if (there.size < smallest || there.offset < 0) return false;
  std::vector<Interval> parts;
  for (Count at = there.offset, end = there.bounds().end; at < end; at = parts.back().end)
    parts.push_back({at, at + std::min(end - at, Segment::kPieceSize - at % Segment::kPieceSize)});
  const std::vector<transport::RemoteAddress> places = exposures_of(rank, parts);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const MutableBytes bytes = here.part(parts[i].begin - there.offset, parts[i].size()).bytes();
    with_line(rank, [&](Line& line) {
      if (direction == Direction::get) return line.get_natively(bytes, places[i]);
      return line.put_natively(bytes, places[i], there.size <= kCopyLimit);
    });
  }
  return !places.empty();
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
