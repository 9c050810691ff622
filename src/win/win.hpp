#pragma once

#include "datatype/op.hpp"
#include "object/annotations.hpp"
#include "object/info.hpp"
#include "win/epochs.hpp"

namespace tutti {
namespace win {

// The standard ABI's values.
enum class Flavor { create = 311, allocate, dynamic, shared };

// The target's half of a call's arguments, unchecked.
struct Target {
  int rank;
  Count displacement;
  Count count;
  const Datatype& type;
};

// `count` elements in this process.
struct Elements {
  const void* base = nullptr;
  Count count = 0;
  const Datatype* type = nullptr;  // null if the call has no such argument

  Buffer buffer(const Comm& comm) const {
    return type ? Buffer::of_program(base, count, *type, comm.has_only_host_buffers) : Buffer{};
  }
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool has_unfenced_stores = false;

}  // namespace win

// Made by win/create.hpp.
class Win : public Object<Win> {
 public:
  Win(Ref<Comm> comm, Ref<onesided::Segment> own, std::span<const onesided::SegmentCard> cards, win::Flavor kind);

  // The shortcuts, for an open epoch and a target that is mapped. False means nothing was done: use the general call.
  bool try_put(const void* origin, const win::Target& target) {
    std::byte* const to = mapped(target);
    if (!to) return false;
    onesided::copy_once(to, origin, target.count * target.type.size());
    win::has_unfenced_stores = true;
    return true;
  }
  bool try_get(void* origin, const win::Target& target) const {
    const std::byte* const from = mapped(target);
    if (!from) return false;
    onesided::copy_once(origin, from, target.count * target.type.size());
    onesided::fence_loads();
    return true;
  }
  // Of one integer. `origin` and `compare` may be null where `op` needs none, and so may `result`.
  bool try_update(onesided::WordOp op, const void* origin, const void* compare, void* result,
                  const win::Target& target) const {
    if (!onesided::is_word(target.type.id())) return false;
    if (target.type.size() == 8) return try_update<std::uint64_t>(op, origin, compare, result, target);
    return try_update<std::uint32_t>(op, origin, compare, result, target);
  }

  // access.cpp
  void put(const win::Elements& origin, const win::Target& target);
  void get(const win::Elements& origin, const win::Target& target);
  void accumulate(const win::Elements& origin, const win::Elements& result, const win::Target& target, const Op& op);
  void compare_and_swap(const void* origin, const void* compare, void* result, const win::Target& target);
  // For the request forms: call the first before the operation, and the second after it.
  void check_passive(int rank) const;
  Request& request_for(int rank);

  void flush(int rank) {
    if (!epochs.is_locked(rank) || space.is_busy(rank)) [[unlikely]]
      return flush_slowly(rank);
    if (std::exchange(win::has_unfenced_stores, false)) onesided::fence();
    space.poll_now_and_then();
  }
  void flush_local(int rank) {
    if (!epochs.is_locked(rank) || space.is_busy(rank)) [[unlikely]]
      return flush_local_slowly(rank);
    space.poll_now_and_then();
  }
  void flush_all();
  void flush_local_all();
  void sync();

  // Lets kProcNull pass.
  void check_rank(int rank) const;
  Comm& comm() const { return *comm_; }

  // The hints in effect. Others are dropped.
  Hints hints() const;
  void set_hints(const Hints& given);

 private:
  template <class Word>
  bool try_update(onesided::WordOp op, const void* origin, const void* compare, void* result,
                  const win::Target& target) const {
    std::byte* const word = mapped(target.rank, target.displacement, sizeof(Word));
    if (!word || reinterpret_cast<std::uintptr_t>(word) % sizeof(Word) != 0) return false;
    Word operand = 0;
    Word expected = 0;
    if (origin) std::memcpy(&operand, origin, sizeof operand);
    if (compare) std::memcpy(&expected, compare, sizeof expected);
    onesided::UpdateLock& lock = space.update_lock(target.rank);
    const int own_rank = comm_->rank;
    if (!lock.try_sit(own_rank)) return false;
    const Word old = onesided::apply(op, word, operand, expected);
    lock.stand_up(own_rank);
    if constexpr (!onesided::kAtomicsFence) win::has_unfenced_stores = true;
    if (result) std::memcpy(result, &old, sizeof old);
    return true;
  }

  std::byte* mapped(int rank, Count displacement, Count size) const {
    Count offset = 0;
    if (!device::is_ruled_out() || !epochs.is_open(rank) ||
        __builtin_mul_overflow(displacement, space.card(rank).unit, &offset))
      return nullptr;
    return space.mapped(rank, offset, size);
  }
  std::byte* mapped(const win::Target& target) const {
    Count size = 0;
    if (!target.type.is_contiguous(target.count) || target.type.true_lower_bound() != 0) return nullptr;
    if (__builtin_mul_overflow(target.count, target.type.size(), &size)) return nullptr;
    return mapped(target.rank, target.displacement, size);
  }

  std::optional<onesided::Place> begin_access(const win::Target& target);
  void flush_slowly(int rank);
  void flush_local_slowly(int rank);

  Ref<Comm> comm_;
  mutable std::mutex hints_guard_;
  Hints hints_;

 public:
  onesided::Space space;
  win::Epochs epochs;
  const win::Flavor flavor;
  Annotations annotations{{ObjectKind::win, index()}};
};

}  // namespace tutti
