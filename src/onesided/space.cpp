// The choice of a way for each operation, and the ways that need nothing from the target.
#include "onesided/space.hpp"

#include <sys/uio.h>

#include "bootstrap/bootstrap.hpp"
#include "datatype/runs.hpp"
#include "engine/lane.hpp"
#include "engine/peers.hpp"
#include "engine/wait.hpp"
#include "host/host.hpp"

namespace tutti::onesided {
namespace {

// The kernel pins each remote run by itself, so many short ones are quicker packed into a message.
bool suits_single_copy(const Buffer& buffer) {
  constexpr Count kFewRuns = 8;
  constexpr Count kLongRun = 2048;
  return buffer.is_plain() || estimate_runs(buffer) <= kFewRuns + buffer.size / kLongRun;
}

// Lists the runs of the stream from `offset`, and returns how many bytes they hold.
Count list_vectors(const Buffer& buffer, Count offset, Count length, std::vector<iovec>& vectors) {
  constexpr std::size_t kMostVectors = 256;
  vectors.clear();
  Count listed = 0;
  RunCursor cursor{buffer, offset, length};
  for (const Run* run = nullptr; vectors.size() < kMostVectors && (run = cursor.next()); listed += run->length) {
    vectors.push_back({reinterpret_cast<void*>(run->address(buffer)), static_cast<std::size_t>(run->length)});
  }
  return listed;
}

}  // namespace

Space::Space(Ref<Comm> comm, Ref<Segment> own, std::span<const SegmentCard> cards, Watched watched)
    : members_{std::make_unique<Member[]>(cards.size())},
      watched_{watched},
      comm_{std::move(comm)},
      own_{std::move(own)},
      lane_{engine::lane_of(comm_->context)} {
  for (int rank = 0; rank < comm_->size(); ++rank) {
    const PeerId peer = comm_->group->peer(rank);
    members_[rank].card = cards[rank];
    if (engine::is_local(peer)) members_[rank].doorbell = &engine::host().doorbell(peer);
    is_local_ = is_local_ && members_[rank].doorbell;
  }
  Member& self = members_[comm_->rank];
  self.mapped = own_->data();
  if (self.card.control_at != 0) self.control = &own_->control();
  self.mapped_size = self.card.kind == MemoryKind::host ? self.card.size : 0;
  const bool expects_messages = !is_local_ || self.card.is_dynamic || self.card.shared_at == 0;
  calls_per_poll_ = expects_messages || bootstrap::job().seating.is_crowded ? 4 : 256;
}

void Space::poll() const {
  calls_until_poll = calls_per_poll_;
  engine::progress_politely();
}

Space::~Space() {
  // Once the handle is gone and any handler has left, no message can reach the segment.
  const std::lock_guard hold{lane_};
  own_->retain();
  own_->free_handle();
}

// Bytes of the host's memory. Mappings are coarse, so that small parts which lie near each other share one.
std::byte* Space::view(std::uint64_t at, Count size) {
  constexpr std::uint64_t kGrain = 256 << 10;
  const std::uint64_t begin = at / kGrain * kGrain;
  const std::uint64_t end = round_up(at + size, kGrain);
  const std::lock_guard hold{viewing_};
  HostBlock& block = views_[{begin, end}];
  if (!block.data()) block = HostBlock::attach(begin, static_cast<Count>(end - begin));
  return block.data() + (at - begin);
}

void Space::connect(int rank) {
  Member& member = members_[rank];
  if (!member.doorbell || member.mapped_size.load(std::memory_order_acquire) >= 0) return;
  const std::lock_guard hold{connecting_};
  if (member.mapped_size >= 0) return;
  const SegmentCard& card = member.card;
  if (card.control_at != 0) {
    member.control = reinterpret_cast<Control*>(view(card.control_at, Control::size_for(comm_->size())));
  }
  if (card.shared_at != 0) member.mapped = view(card.shared_at, card.size);
  member.mapped_size = card.shared_at != 0 ? card.size : 0;
}

std::optional<Attachment> Space::find_attachment(int rank, Interval addresses) {
  if (!members_[rank].doorbell) return std::nullopt;
  connect(rank);
  return members_[rank].control->attached.find(
      addresses, [&](std::uint64_t at, std::size_t size) { return view(at, static_cast<Count>(size)); });
}

std::byte* Space::map(int rank, Count offset, Count size) {
  connect(rank);
  return mapped(rank, offset, size);
}

void Space::fail_outside(int rank, Interval bounds) const {
  if (card(rank).is_dynamic) {
    fail(ErrorClass::rma_range, "The {} bytes at address {:#x} are not all attached at rank {}. Attach them first.",
         bounds.size(), bounds.begin, rank);
  }
  fail(ErrorClass::rma_range,
       "The {} bytes at offset {} lie outside the {} bytes that rank {} exposes. Check the displacement, its unit and "
       "the count.",
       bounds.size(), bounds.begin, card(rank).size, rank);
}

// Checks the place, and gives its bytes if they can be loaded and stored.
std::optional<Buffer> Space::reach(int rank, const Place& place) {
  const Interval bounds = place.bounds();
  const bool is_converted =
      rank != comm_->rank && place.layout && place.layout->is_converted();  // to its owner's format
  if (card(rank).is_dynamic && rank != comm_->rank) {
    if (is_converted) return std::nullopt;
    const std::optional<Attachment> region = find_attachment(rank, bounds);
    if (!region || region->shared_at == 0) return std::nullopt;
    const std::byte* const start = view(region->shared_at, region->addresses.size());
    return place.at(reinterpret_cast<std::uintptr_t>(start) - region->addresses.begin);
  }
  if (card(rank).is_dynamic) {
    if (!own_->holds(place)) fail_outside(rank, bounds);
    return own_->buffer_at(place);
  }
  if (!Interval{0, card(rank).size}.contains(bounds)) fail_outside(rank, bounds);
  if (rank == comm_->rank) return own_->buffer_at(place);
  std::byte* const first = is_converted ? nullptr : map(rank, bounds.begin, bounds.size());
  if (!first) return std::nullopt;
  return place.at(reinterpret_cast<std::uintptr_t>(first) - bounds.begin);
}

void Space::announce_store(int rank) const {
  if (watched_ == Watched::yes) ring(rank);
}

// A rank that is inside the library answers a message in less time than a system call takes. One that computes does
// not.
bool Space::is_attentive(int rank, Count size) {
  constexpr Count kLongestMessage = 256 << 10;
  if (size > kLongestMessage || watched_ == Watched::yes || bootstrap::job().seating.is_crowded) return false;
  if (targets_come_.load(std::memory_order_relaxed)) return true;
  Member& member = members_[rank];
  if (member.is_prompt.load(std::memory_order_relaxed)) return true;
  if (const int due = member.copies_due.load(std::memory_order_relaxed); due > 0) {
    member.copies_due.store(due - 1, std::memory_order_relaxed);
    return false;
  }
  const host::Host& host = engine::host();
  return host.resident(host.place_of(comm_->group->peer(rank))).is_waiting.load(std::memory_order_relaxed);
}

// A late answer costs as much as hundreds of copies, so each doubles the number that must follow.
void Space::note_answer(int rank, os::Nanoseconds taken) {
  constexpr os::Nanoseconds kLate = 50 * os::kMicrosecond;
  constexpr int kMostDoublings = 6;
  Member& member = members_[rank];
  member.is_prompt.store(taken < kLate, std::memory_order_relaxed);
  if (taken < kLate || targets_come_) return;
  const int late = member.late_answers;
  member.copies_due = 512 << late;
  member.late_answers = std::min(late + 1, kMostDoublings);
}

bool Space::copy_across(int rank, Direction direction, const Buffer& here, const Place& there) {
  constexpr Count kLongestWatchedPut = 1024;
  if (here.is_converted() || there.at(0).is_converted()) return false;
  if (here.is_on_device() || card(rank).kind != MemoryKind::host) return false;
  if (!members_[rank].doorbell || is_attentive(rank, there.size)) return false;
  if (card(rank).is_dynamic) {
    const std::optional<Attachment> region = find_attachment(rank, there.bounds());
    if (!region || region->is_on_device) return false;
  }
  if (watched_ == Watched::yes && direction == Direction::put && there.size <= kLongestWatchedPut) return false;
  auto& host = engine::host();
  const int place = host.place_of(comm_->group->peer(rank));
  const Buffer remote = there.at(card(rank).address);
  if (!suits_single_copy(remote) || !host.can_copy(place)) return false;

  bool copied = true;
  if (here.is_plain() && remote.is_plain()) {
    const MutableBytes bytes{here.data, static_cast<std::size_t>(there.size)};
    const auto address = reinterpret_cast<std::uintptr_t>(remote.data);
    return direction == Direction::put ? host.write(place, bytes, address) : host.read(place, bytes, address);
  }
  std::vector<iovec> ours;
  std::vector<iovec> theirs;
  for (Count done = 0, length = 0; copied && done < there.size; done += length) {
    const Count their_length = list_vectors(remote, done, there.size - done, theirs);
    length = list_vectors(here, done, their_length, ours);
    if (length < their_length) list_vectors(remote, done, length, theirs);
    copied = direction == Direction::put ? host.write(place, ours, theirs) : host.read(place, ours, theirs);
  }
  return copied;
}

void Space::put(int rank, const Buffer& from, const Place& to) {
  if (to.size == 0) return;
  if (const auto target = reach(rank, to)) {
    if (from.is_plain() && target->is_plain()) {
      copy_once(target->data, from.data, to.size);
    } else {
      copy(from, *target);
    }
  } else if (!copy_across(rank, Direction::put, from, to)) {
    return send_transfer(rank, Direction::put, from.part(0, to.size), to);
  }
  announce_store(rank);
}

void Space::get(int rank, const Place& from, const Buffer& to) {
  if (from.size == 0) return;
  if (const auto source = reach(rank, from)) {
    copy(*source, to);
  } else if (!copy_across(rank, Direction::get, to, from)) {
    return send_transfer(rank, Direction::get, to.part(0, from.size), from);
  }
  fence_loads();
}

// A long update is cut, so that the owner holds only a little of it at a time.
void Space::update_in_parts(int rank, const Place& at, const Update& update, const Buffer& operand,
                            const Buffer& previous) {
  constexpr Count kLongestMessage = 120 << 10;
  const Count width = predefined_type(update.element).size();
  for (Count done = 0, length = 0; done < at.size; done += length) {
    length = std::min(at.size - done, kLongestMessage / width * width);
    send_update(rank, {at.offset + done, length}, update, operand.part(done, length), previous.part(done, length));
  }
}

void Space::update(int rank, const Place& at, const Update& update, const Buffer& operand, const Buffer& previous) {
  if (at.size == 0) return;
  const bool is_dynamic = card(rank).is_dynamic;
  // In a dynamic segment an earlier update of the same bytes may have gone by message, and must not be overtaken.
  const bool must_follow = is_dynamic && rank != comm_->rank && is_busy(rank);
  if (const auto target = must_follow ? std::nullopt : reach(rank, at)) {
    apply(update, operand, *target, previous, update_lock(rank));
    return announce_store(rank);
  }
  // The owner of a dynamic segment must be able to refuse an update as a whole.
  const bool may_be_cut = !is_dynamic && !at.layout && operand.is_plain() && previous.is_plain();
  if (may_be_cut && at.size > kCopyLimit) return update_in_parts(rank, at, update, operand, previous);
  send_update(rank, at, update, operand, previous);
}

void Space::update(int rank, Count offset, const WordUpdate& update, void* previous) {
  const auto target = reach(rank, {offset, update.width});
  if (!target) return send_update(rank, offset, update, previous);
  apply(update, target->data, previous);
  announce_store(rank);
}

std::uint64_t Space::fetch(int rank, Count offset, const WordUpdate& update) {
  std::uint64_t wide = 0;
  std::uint32_t narrow = 0;
  this->update(rank, offset, update, update.width == sizeof wide ? static_cast<void*>(&wide) : &narrow);
  flush_local(rank);
  return wide | narrow;
}

}  // namespace tutti::onesided
