#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/request.hpp"
#include "onesided/segment.hpp"
#include "os/clock.hpp"

namespace tutti::engine {
class Lane;
}

namespace tutti::onesided {

class Line;

[[gnu::tls_model("initial-exec")]] inline constinit thread_local int calls_until_poll = 0;

// One segment from each rank of a communicator, and put, get and atomics on them by (rank, offset).
// Each operation takes the shortest way: load and store, a single copy, the network's own transfers, or a message
// that the owner's helper thread serves if the program does not. Any thread may call anything.
//
// To make one, every rank makes a Segment and they gather its card. To end it, every rank calls flush_all, and they
// meet in a barrier.
class Space {
 public:
  // Whether a program may wait on memory that is being written, as OpenSHMEM's do. A single copy, which may
  // split a word, is then not used for a short put.
  enum class Watched : bool { no, yes };

  Space(Ref<Comm> comm, Ref<Segment> own, std::span<const SegmentCard> cards, Watched watched = Watched::no);
  Space(const Space&) = delete;
  ~Space();

  Comm& comm() const { return *comm_; }
  Segment& segment() const { return *own_; }
  const SegmentCard& card(int rank) const { return members_[rank].card; }
  // Whether all ranks share a host.
  bool is_local() const { return is_local_; }

  // These start a transfer of `place.size` bytes. Its buffers are in use until flush_local, and it is visible at the
  // target after flush. A place outside the segment fails with rma_range: now, or at the flush if it is dynamic.
  void put(int rank, const Buffer& from, const Place& to);
  void get(int rank, const Place& from, const Buffer& to);
  // Updates from one process to one target take effect in order. `previous` may be empty, or null.
  void update(int rank, const Place& at, const Update& update, const Buffer& operand, const Buffer& previous);
  // Atomic with its own kind, but not with the one above.
  void update(int rank, Count offset, const WordUpdate& update, void* previous);
  // The same, waiting for the old value.
  std::uint64_t fetch(int rank, Count offset, const WordUpdate& update);

  // Whether every target must come to the next flush anyway, as to a fence.
  void expect_targets(bool they_come) { targets_come_.store(they_come, std::memory_order_relaxed); }

  // False promises that nothing is under way, apart from stores that this core has yet to make visible.
  bool is_busy(int rank) const { return members_[rank].busy.load(std::memory_order_acquire); }
  bool is_busy() const { return any_busy_.load(std::memory_order_acquire); }
  // False promises that what is under way takes effect before any later write to its target, in any space of this
  // communicator: messages are then the only way there.
  bool may_be_overtaken() const { return may_be_overtaken_.load(std::memory_order_acquire); }

  void flush(int rank);
  void flush_all();
  void flush_local(int rank);
  void flush_local_all();
  // Finishes the request when flush_local would return.
  void finish_when_local(int rank, Request& request);

  // For calls that a program may spin on. It must still serve messages, and leave the core to a rank that needs it.
  void poll_now_and_then() const {
    if (--calls_until_poll < 0) [[unlikely]]
      poll();
  }

  // As a reader or a writer. `holds_others` says whether this process has other locks of this space.
  void lock(int rank, Role role, bool holds_others);
  void unlock(int rank, Role role);
  // As a reader of every rank, at the cost of one lock.
  void lock_all();
  void unlock_all();

  // Where those bytes can be loaded and stored, or null. It knows only of ranks that were reached before.
  std::byte* mapped(int rank, Count offset, Count size) const {
    const Member& member = members_[rank];
    const Count limit = member.mapped_size.load(std::memory_order_acquire);
    if (limit < size || static_cast<std::uint64_t>(offset) > static_cast<std::uint64_t>(limit - size)) [[unlikely]]
      return nullptr;
    return member.mapped + offset;
  }
  // The same, mapping the rank's segment if need be.
  std::byte* map(int rank, Count offset, Count size);
  // Of a rank that is mapped.
  UpdateLock& update_lock(int rank) const { return members_[rank].control->updates; }
  // Call after a store through a mapping, if the space is watched.
  void ring(int rank) const { members_[rank].doorbell->ring(); }

 private:
  struct alignas(kCacheLine) Member {
    std::atomic<Count> mapped_size{-1};  // negative until `mapped` and `control` are set
    std::byte* mapped = nullptr;
    host::Doorbell* doorbell = nullptr;  // null unless it is on this host
    std::atomic<bool> busy{false};
    // Whether its last answer came at once; and after a late one, how many single copies come before the next message.
    std::atomic<bool> is_prompt{false};
    std::atomic<std::uint8_t> late_answers{0};
    std::atomic<int> copies_due{0};
    int place_in_busy = 0;
    SegmentCard card;
    Control* control = nullptr;
  };
  enum class Direction { put, get };
  enum class Depth { local, remote };

  // space.cpp
  void poll() const;
  std::byte* view(std::uint64_t at, Count size);
  void connect(int rank);
  std::optional<Attachment> find_attachment(int rank, Interval addresses);
  std::optional<Buffer> reach(int rank, const Place& place);
  void announce_store(int rank) const;
  bool is_attentive(int rank, Count size);
  void note_answer(int rank, os::Nanoseconds taken);
  bool copy_across(int rank, Direction direction, const Buffer& here, const Place& there);
  void update_in_parts(int rank, const Place& at, const Update& update, const Buffer& operand, const Buffer& previous);
  [[noreturn]] void fail_outside(int rank, Interval bounds) const;

  // locks.cpp
  void deliver(const LockNote& note);
  template <class Condition>
  void await_grant(Condition has_come);
  void check_not_stuck() const;
  void acquire(int rank, LockId id, Role role);

  // remote.cpp
  template <class Send>
  void with_line(int rank, Send send);
  template <class Condition>
  void wait_on_line(int rank, Condition holds);
  void send_transfer(int rank, Direction direction, const Buffer& here, const Place& there);
  bool transfer_natively(int rank, Direction direction, const Buffer& here, const Place& there);
  std::vector<transport::RemoteAddress> exposures_of(int rank, std::span<const Interval> parts);
  void send_update(int rank, const Place& at, const Update& update, const Buffer& operand, const Buffer& previous);
  void send_update(int rank, Count offset, const WordUpdate& update, void* previous);
  void send_lock_note(const LockNote& note);
  void settle(std::span<const int> ranks, Depth depth);
  void retire(int rank);
  std::vector<int> busy_ranks();

  std::unique_ptr<Member[]> members_;
  std::atomic<bool> any_busy_{false};
  std::atomic<bool> targets_come_{false};
  std::atomic<bool> may_be_overtaken_{false};
  bool is_local_ = true;
  int calls_per_poll_;
  Watched watched_;
  Ref<Comm> comm_;
  Ref<Segment> own_;
  engine::Lane& lane_;
  std::mutex connecting_;
  std::mutex asking_;
  std::atomic<bool> is_stuck_in_queue_{false};
  std::mutex viewing_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, HostBlock> views_;  // by their bounds in the host's memory

  // Under the lane's lock.
  std::vector<int> busy_;
  std::map<std::pair<int, Count>, std::optional<transport::RemoteAddress>> exposures_;  // by rank and piece
};

}  // namespace tutti::onesided
