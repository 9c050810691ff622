#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "coll/arena.hpp"
#include "coll/routine.hpp"
#include "coll/signature.hpp"
#include "coll/state.hpp"
#include "datatype/buffer.hpp"
#include "engine/request.hpp"
#include "p2p/p2p.hpp"

namespace tutti::coll {

// One rank's part in one collective operation: its transfers, its memory and its first error.
//
// A failed transfer does not stop the routine. It goes through its remaining steps, so that nobody waits for this
// rank for ever, but sends empty messages, which fail the ranks that depend on it.
class Collective {
 public:
  // Takes the next sequence number of its series.
  Collective(Comm& communicator, Signature called);
  Collective(const Collective&) = delete;
  ~Collective() { end(); }

  // For routines.

  // The way is through the communicator or its local group. The buffer is in use until `transfers` has been awaited.
  // Transfers of no bytes are skipped.
  void send(const p2p::Route& to, const Buffer& data);
  void send(Comm& via, int rank, const Buffer& data) { send(route_to(via, rank), data); }
  [[gnu::always_inline]] void receive(Comm& via, int rank, const Buffer& data) {
    constexpr Count kLongestExpected = 8 << 10;
    if (data.size == 0 || rank == kProcNull) return;
    if (expected_count_ == most_expected_ || data.size > kLongestExpected || !data.is_plain())
      return post_receive(via, rank, data);
    expected_[expected_count_++] = {&via, rank, data.data, data.size};
  }
  // For a blocking call. The first takes a message that is here. The second waits for one, or until none is needed.
  bool try_receive(const p2p::Route& from, const Buffer& data);
  void receive_unless(const p2p::Route& from, const Buffer& data, const std::function<bool()>& is_needless);
  // Takes over any other request, to be awaited with the transfers.
  void include(Request& request) { track({&request, 0, kProcNull}); }
  // A rank's transfer to itself.
  void copy(const Buffer& from, const Buffer& to);

  struct Pause {
    bool await_ready() const { return is_over; }
    void await_suspend(std::coroutine_handle<> routine) const { call.paused_ = routine; }
    void await_resume() const {}
    Collective& call;
    bool is_over;
  };
  // Until every transfer begun so far has ended.
  Pause transfers() {
    if (expected_count_ > 0) take_expected();
    return {*this, pending_.empty() || settle_transfers()};
  }

  // Lasts until the call ends.
  std::byte* scratch(Count bytes) { return arena_.allocate(static_cast<std::size_t>(bytes)); }
  // It is the host's if that device is full.
  Buffer scratch_buffer(Count bytes, MemoryKind kind = MemoryKind::host) {
    if (kind >= MemoryKind::device) [[unlikely]]
      return arena_.allocate_on_device(bytes, kind);
    return Buffer::of(scratch(bytes), bytes);
  }
  template <class T>
  std::span<T> scratch_array(Count count) {
    return {reinterpret_cast<T*>(scratch(count * static_cast<Count>(sizeof(T)))), static_cast<std::size_t>(count)};
  }
  // For a routine that goes round a loop. The frames of the routines that it has awaited count as scratch too.
  Arena::Mark mark_scratch() const { return arena_.mark(); }
  void rewind_scratch(Arena::Mark mark) { arena_.rewind(mark); }

  void note_error(Error error);
  void note_truncation(int sender, Count room);
  const std::optional<Error>& error() const { return error_; }
  // Whether what this rank passes on is worthless. A truncation concerns only the rank whose buffer was short.
  bool is_spoilt() const { return error_ && error_->kind != ErrorClass::truncate; }
  // Throws the error, if there has been one. What a failed call has received means nothing.
  void check() const {
    if (error_) [[unlikely]]
      throw Error{*error_};
  }

  std::uint64_t sequence() const { return sequence_; }
  // A call may run several algorithms, or one on many slices. All ranks of a neighbourhood count them alike.
  std::uint32_t next_round() { return ++rounds_; }

  // Only a blocking call may name an era.
  p2p::Route route_to(Comm& via, int rank, std::uint32_t era = 0) const {
    return {via, rank, &via == &comm ? tag_ : tag_ | Tag::kBorrowed, Context::Traffic::collective, era_ + era};
  }
  // Null for a call that must use plain messages.
  const Neighbourhood* neighbourhood() const { return neighbourhood_; }

  // For whoever runs the routine, which `body` makes from this call.

  // Blocks until the routine has ended, and throws the call's error.
  template <class Body>
  void run(const Body& body) {
    if (neighbourhood_) most_expected_ = expected_.size();
    begin(body);
    wait_to_end();
  }

  // The same in steps: `begin` in the call's turn, `advance` until `has_ended`, then `end`.
  // A persistent call is then `reset`.
  bool is_its_turn() const {
    // A tag must not come round again while it is in use, so nonblocking calls wait for those of earlier eras.
    return signature.form != Form::nonblocking || series.calls_ended >= sequence_ / Tag::kEra * Tag::kEra ||
           comm.revoked;
  }
  template <class Body>
  void begin(const Body& body) {
    if (comm.revoked.load(std::memory_order_relaxed)) [[unlikely]]
      return note_revocation();
    try {
      enter(body(*this));
    } catch (...) {
      note_exception();
    }
  }
  bool advance();  // true if it got further
  bool has_ended() const { return !paused_ && pending_.empty(); }
  void end();
  void reset() { error_.reset(); }
  void list_needs(std::vector<Need>& needs) const;

  Comm& comm;
  State& state;
  Series& series;
  const Signature signature;

 private:
  struct Pending {
    Request* request;
    Count expected;  // 0 for a send
    int rank;
  };

  // A short receive that has not been posted, in the hope of taking it straight from its sender's ring.
  struct Expected {
    Comm* via;
    int rank;
    std::byte* data;
    Count size;
  };

  static constexpr Count kBetweenPolls = 64 << 10;

  void copy_while_polling(const Buffer& from, const Buffer& to);
  void post_receive(Comm& via, int rank, const Buffer& data);
  std::size_t take_from_rings(std::size_t first);
  void take_expected();
  void post_expected(std::size_t first);
  void enter(Routine routine);
  void resume();
  void wait_to_end();
  void track(const Pending& transfer);
  bool settle_transfers();
  void settle(const Pending& transfer);
  void note_failure_at(int rank);
  void note_revocation();
  void note_exception();

  const std::uint64_t sequence_;
  int tag_ = 0;
  std::uint32_t rounds_ = 0;
  // Persistent calls that are any distance apart may run at once, so those of each era have a context of their own.
  const std::uint32_t era_ = signature.form == Form::persistent ? static_cast<std::uint32_t>(sequence_ / Tag::kEra) : 0;
  const Neighbourhood* neighbourhood_ = nullptr;
  std::size_t most_expected_ = 0;  // none unless the call may block
  std::size_t expected_count_ = 0;
  std::array<Expected, 2 * Rung::kMostMembers> expected_;
  std::coroutine_handle<> paused_;
  std::vector<Pending> pending_;
  std::optional<Error> error_;
  Routine routine_;
  Arena arena_;
};

inline void* allocate_frame(Collective& call, std::size_t size) { return call.scratch(static_cast<Count>(size)); }

}  // namespace tutti::coll
