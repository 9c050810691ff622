// Going down a ladder: the broadcast, and the barrier.

#include "coll/handover.hpp"
#include "coll/shared.hpp"
#include "coll/step.hpp"
#include "engine/channel.hpp"

namespace tutti::coll::shared {
namespace {

// Up to here all ranks read the first leader's notice. A longer message goes in pieces, which each leader copies to a
// notice of its own, so that they cross between sockets once and the others read memory that is near them.
constexpr Count kLongestRelayed = 16 << 10;
// A message up to here would pass through the host's memory as well.
constexpr Count kLongestStaged = 128 << 10;

// Heads each piece, whatever its size, so that ranks which disagree on that still meet. Only its start is sent.
struct Lead {
  struct Place {
    Ticket ticket;  // none: the piece follows
    int owner;
    bool is_for_all;
    bool is_whole;  // as from a device: one message, which each leader passes on as it is
  };

  Lead(const Collective& call, const Ladder& ladder) {
    // As a message, more than a slot costs a leader a copy for each child, which only a few are worth.
    if (!Step::may_use_bulletins(call))
      most_held = (ladder.is_flat() ? 256 : engine::Channel::kSlotSize) - Count{sizeof total};
  }

  bool holds_data() const { return total <= most_held; }
  Buffer sent() const { return Buffer::of(&total, Count{sizeof total} + (holds_data() ? total : Count{sizeof place})); }
  Buffer room() { return Buffer::of(&total, Count{sizeof total} + most_held); }

  Count most_held = sizeof data;
  Count total = 0;
  union {
    std::array<std::byte, host::Bulletin::kSize - sizeof total> data;
    Place place{};
  };
};

Lead::Place post(const Team& team, const Neighbourhood& near, const Ladder& ladder, const Family& family,
                 const Buffer& piece, bool is_for_all) {
  std::span<const int> readers = std::span{near.places}.subspan(family.begin, family.end - family.begin);
  if (!is_for_all || !ladder.is_in_rank_order()) {
    const std::span<int> places =
        team.call.scratch_array<int>(is_for_all ? std::ssize(readers) : std::ssize(family.children));
    for (int i = 0; i < std::ssize(places); ++i)
      places[i] = near.places[is_for_all ? ladder.rank_at(family.begin + i) : family.children[i]];
    readers = places;
  }
  const Lead::Place place{take_notice(piece.size, readers), near.places[team.rank], is_for_all};
  if (place.ticket != Ticket::none)
    copy(piece, Buffer::of(notice_of(place.owner, place.ticket), piece.size, MemoryKind::shared));
  return place;
}

// Passes on what does not fit its lead. `lead` has come, unless this rank is the first.
Routine pass_pieces(Team team, const Neighbourhood& near, const Ladder& ladder, const Family& family, Lead& lead,
                    const Step& first_step, Buffer data) {
  const Count total = lead.total;
  const bool is_first = family.parent == kProcNull;
  const bool is_whole = is_first ? data.is_on_device() && total > kLongestStaged : lead.place.is_whole;
  const Count step = total <= kLongestRelayed || is_whole ? total : Pace::piece_size(total);
  const Count pieces = (total + step - 1) / step;
  std::byte token{};
  const Arena::Mark mark = team.call.mark_scratch();
  for (Count piece = 0; piece < pieces; ++piece, team.call.rewind_scratch(mark)) {
    const Count size = std::min(step, total - piece * step);
    const Buffer own = data.part(piece * step, size);
    if (Pace::writer_waits_before(piece)) {
      for (const int child : family.children) team.receive(child, team.call.scratch(1), 1);
    }
    if (!is_first && piece > 0) team.receive(family.parent, lead.room());
    co_await team.transfers();
    if (team.call.is_spoilt()) co_return;

    const Lead::Place source = is_first ? Lead::Place{} : lead.place;
    Buffer view = own;
    if (source.ticket != Ticket::none) {
      view = Buffer::of(notice_of(source.owner, source.ticket), size, MemoryKind::shared);
    } else if (!is_first) {
      if (own.size < size) view = team.call.scratch_buffer(size);
      team.receive(family.parent, view);
      co_await team.transfers();
    }
    if (!family.children.empty()) {
      if (is_whole) {
        lead.place = {.is_whole = true};
      } else if (source.ticket == Ticket::none || !source.is_for_all) {
        lead.place = post(team, near, ladder, family, view, total <= kLongestRelayed);
      }
      piece == 0 ? first_step.tell(family.children, lead.sent()) : team.send_to_each(family.children, lead.sent());
      if (lead.place.ticket == Ticket::none) team.send_to_each(family.children, view);
    }
    if (view.data != own.data) copy(view, own);
    if (!is_first && Pace::reader_tells_after(piece, pieces)) team.send(family.parent, &token, 1);
    co_await team.transfers();
    if (source.ticket != Ticket::none) finish_reading(source.owner, source.ticket);
  }
}

}  // namespace

Routine descend(Team team, const Neighbourhood& near, const Ladder& ladder, int top, Buffer data, int root,
                std::uint32_t round) {
  const Family family = root == 0 ? ladder.family(top)
                                  : ladder.family(team.rank, top, root,
                                                  team.call.scratch_array<int>(Count{top} * Rung::kMostMembers).data());
  Lead lead{team, ladder};
  Step down{team, near, round, Step::Way::down};
  if (family.parent == kProcNull) {
    if (family.children.empty()) co_return;
    lead.total = data.size;
    if (lead.holds_data()) copy(data, Buffer::of(lead.data));
  } else {
    down.expect(family.parent, lead.room());
    co_await down.transfers();
    if (lead.total > data.size) team.call.note_truncation(team.comm_rank(root), data.size);
  }
  if (!lead.holds_data() && !team.call.is_spoilt()) {
    co_await pass_pieces(team, near, ladder, family, lead, down, data);
    co_return;
  }
  down.tell(family.children, lead.sent());
  if (family.parent != kProcNull && lead.holds_data()) copy(Buffer::of(lead.data.data(), lead.total), data);
  co_await team.transfers();
}

Routine bcast(Team team, const Neighbourhood& near, Buffer data, int root) {
  if (data.size == 0) return {};
  // A notice pays only where several read it.
  if (team.size <= 2) return messages::bcast(team, data, root);
  return descend(team, near, near.by_machine, static_cast<int>(near.by_machine.rungs.size()), data, root,
                 team.call.next_round());
}

Routine barrier(Team team, const Neighbourhood& near) {
  const Ladder& ladder = near.by_machine;
  const int top = rungs_with_one_leader(near, ladder);
  const Family family = ladder.family(top);
  // Empty messages stand for failure.
  std::array<std::byte, 2> tokens{};
  const Buffer sent = Buffer::of(tokens.data(), 1);
  const Buffer received = Buffer::of(tokens.data() + 1, 1);
  const std::uint32_t round = team.call.next_round();
  Step up{team, near, round, Step::Way::up};
  Step down{team, near, round, Step::Way::down};
  for (const int child : family.children) up.expect(child, received);
  co_await up.transfers();
  if (family.parent != kProcNull) {
    up.tell({&family.parent, 1}, sent);
    down.expect(family.parent, received);
    co_await down.transfers();
  } else if (top < std::ssize(ladder.rungs)) {
    const Leaders leaders{ladder, ladder.rungs.back(), 0};
    up.tell(leaders, sent);
    for (const int other : std::span<const int>{leaders}) {
      if (other != team.rank) up.expect(other, received);
    }
    co_await up.transfers();
  }
  down.tell(family.children, sent);
  co_await team.transfers();
}

}  // namespace tutti::coll::shared
