// Put, get and atomics, and their order.
#include <algorithm>
#include <cstdlib>

#include "datatype/shape.hpp"
#include "engine/wait.hpp"
#include "shmem/entry.hpp"
#include "shmem/inspect.hpp"
#include "shmem/quiet.hpp"
#include "shmem/spacing.hpp"
#include "shmem/symmetric.hpp"

namespace tutti::shmem {
namespace {

using onesided::WordOp;

static_assert(WordOp{XOR} == WordOp::bit_xor && WordOp{COMPARE_SWAP} == WordOp::compare_swap);

[[gnu::noinline]] void put_unmapped(Remote to, const void* source, Count size, completion completion) {
  to.space.put(to.pe, Buffer::of(source, size), {to.offset, size});
  if (completion == BLOCKING && size > onesided::kCopyLimit) to.space.flush_local(to.pe);
}

inline void put_bytes(Remote to, const void* source, Count size, completion completion) {
  std::byte* const mapped = to.space.mapped(to.pe, to.offset, size);
  if (!mapped) [[unlikely]]
    return put_unmapped(to, source, size, completion);
  onesided::copy_once(mapped, source, size);
  to.space.ring(to.pe);
}

[[gnu::noinline]] void get_unmapped(Remote from, void* dest, Count size, completion completion) {
  from.space.get(from.pe, {from.offset, size}, Buffer::of(dest, size));
  if (completion == BLOCKING) from.space.flush_local(from.pe);
}

[[gnu::noinline]] void update_unmapped(Remote at, const onesided::WordUpdate& update, void* previous,
                                       completion completion) {
  at.space.update(at.pe, at.offset, update, previous);
  if (completion == BLOCKING) at.space.flush_local(at.pe);
}

template <class Word>
inline void update_word(Remote at, WordOp op, const void* operand, const void* expected, void* previous,
                        completion completion) {
  if (at.offset % sizeof(Word) != 0) [[unlikely]] {
    fail(ErrorClass::arg, "An atomic operation on {0} bytes needs an address that is a multiple of {0}.", sizeof(Word));
  }
  Word given = 0;
  Word compared = 0;
  if (operand) std::memcpy(&given, operand, sizeof given);
  if (expected) std::memcpy(&compared, expected, sizeof compared);
  std::byte* const mapped = at.space.mapped(at.pe, at.offset, sizeof(Word));
  if (!mapped) [[unlikely]]
    return update_unmapped(at, {op, sizeof(Word), given, compared}, previous, completion);
  const Word old = onesided::apply(op, mapped, given, compared);
  if (op != WordOp::read) at.space.ring(at.pe);
  if (!previous) return;
  std::memcpy(previous, &old, sizeof old);
  at.space.poll_now_and_then();
}

// Elements in this process's view, a stride apart.
struct Strided {
  const void* first;
  std::ptrdiff_t stride;
};

template <int kWidth>
void copy_strided(Strided to, Strided from, std::size_t count) {
  const auto element = [](Strided elements, std::size_t index) {
    return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(elements.first) + index * elements.stride * kWidth);
  };
  for (std::size_t index = 0; index < count; ++index) std::memmove(element(to, index), element(from, index), kWidth);
}

void copy_strided(Strided to, Strided from, std::size_t count, int width, Count block_size) {
  const auto block = [width](Strided blocks, std::size_t index) {
    return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(blocks.first) + index * blocks.stride * width);
  };
  if (block_size != width) {
    for (std::size_t index = 0; index < count; ++index) std::memmove(block(to, index), block(from, index), block_size);
    return;
  }
  switch (width) {
    case 1: return copy_strided<1>(to, from, count);
    case 2: return copy_strided<2>(to, from, count);
    case 4: return copy_strided<4>(to, from, count);
    case 8: return copy_strided<8>(to, from, count);
    default: return copy_strided<16>(to, from, count);
  }
}

enum class Way { out, in };

void transfer_strided(shmem_ctx_t ctx, Way way, Strided ours, Strided theirs, std::size_t block, std::size_t count,
                      int width, int pe) {
  const Count block_size = size_of(block, width);
  if (size_of(count, block_size) == 0) return;
  reach_of(count, width, ours.stride);
  const Count reach = reach_of(count, width, theirs.stride);
  const Count below = std::max<Count>(-reach, 0);
  const Count span = datatype::checked_sum(std::abs(reach), block_size);
  const auto lowest = reinterpret_cast<std::uintptr_t>(theirs.first) - below;
  const Remote at = locate(ctx, reinterpret_cast<const void*>(lowest), span, pe);

  if (inspect::is_on()) [[unlikely]] {
    const Ref<const Datatype> element = spaced_element(width, theirs.stride, block_size / width);
    const auto there = onesided::Place::of(at.offset + below, static_cast<Count>(count), *element);
    inspect::access({at.space, at.pe, there.offset}, there.size, {.writes = way == Way::out, .fetches = way == Way::in},
                    nullptr, there.layout);
  }
  if (std::byte* const mapped = at.space.map(at.pe, at.offset, span)) {
    theirs.first = mapped + below;
    if (way == Way::in) {
      copy_strided(ours, theirs, count, width, block_size);
      return onesided::fence_loads();
    }
    copy_strided(theirs, ours, count, width, block_size);
    return at.space.ring(at.pe);
  }
  const Ref<const Datatype> our_element = spaced_element(width, ours.stride, block_size / width);
  const Ref<const Datatype> their_element = spaced_element(width, theirs.stride, block_size / width);
  const Count elements = size_of(count, width) / width;
  const Buffer here = Buffer::of(ours.first, elements, *our_element);
  const auto there = onesided::Place::of(at.offset + below, elements, *their_element);
  if (way == Way::out) {
    at.space.put(at.pe, here, there);
  } else {
    at.space.get(at.pe, there, here);
  }
  at.space.flush_local(at.pe);
}

}  // namespace

int tutti_shmem_pe_accessible(call_site /*site*/, int pe) { return pe >= 0 && pe < symmetric.pe_count ? 1 : 0; }

int tutti_shmem_addr_accessible(call_site site, const void* address, int pe) {
  return symmetric.zone_of(address, 1) ? tutti_shmem_pe_accessible(site, pe) : 0;
}

void* tutti_shmem_ptr(call_site site, shmem_team_t team, const void* address, int pe) {
  return serve(site, [&]() -> void* {
    const Team* found = find_team(team);
    if (!found || pe < 0 || pe >= found->size() || !symmetric.zone_of(address, 1)) return nullptr;
    const Remote at = locate(SHMEM_CTX_DEFAULT, address, 1, found->world_pe(pe));
    return at.space.map(at.pe, at.offset, 1);
  });
}

[[gnu::flatten]] void tutti_shmem_put(call_site site, shmem_ctx_t ctx, void* dest, const void* source, size_t count,
                                      int width, int pe, completion completion) {
  serve(site, [&] {
    const Count size = size_of(count, width);
    if (size == 0) return;
    const Remote to = locate(ctx, dest, size, pe);
    if (inspect::is_on()) [[unlikely]]
      inspect::access(to, size, {.writes = true, .ends = completion}, source);
    put_bytes(to, source, size, completion);
  });
}

[[gnu::flatten]] void tutti_shmem_get(call_site site, shmem_ctx_t ctx, void* dest, const void* source, size_t count,
                                      int width, int pe, completion completion) {
  serve(site, [&] {
    const Count size = size_of(count, width);
    if (size == 0) return;
    const Remote from = locate(ctx, source, size, pe);
    if (const std::byte* const mapped = from.space.mapped(from.pe, from.offset, size)) [[likely]] {
      onesided::copy_once(dest, mapped, size);
      onesided::fence_loads();
    } else {
      get_unmapped(from, dest, size, completion);
    }
    if (inspect::is_on()) [[unlikely]]
      inspect::access(from, size, {.fetches = true, .ends = completion}, dest);
    from.space.poll_now_and_then();
  });
}

void tutti_shmem_put_signal(call_site site, shmem_ctx_t ctx, void* dest, const void* source, size_t count, int width,
                            uint64_t* signal_address, uint64_t signal, int signal_op, int pe, completion completion) {
  serve(site, [&] {
    if (signal_op != SHMEM_SIGNAL_SET && signal_op != SHMEM_SIGNAL_ADD) {
      fail(ErrorClass::op, "The signal operation is {}. Pass SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD.", signal_op);
    }
    const Remote flag = locate(ctx, signal_address, sizeof signal, pe);
    const Count size = size_of(count, width);
    const Remote to = size == 0 ? flag : locate(ctx, dest, size, pe);
    if (inspect::is_on()) [[unlikely]] {
      inspect::access(to, size, {.writes = true, .ends = completion}, completion == BLOCKING ? source : nullptr);
      inspect::delivery(to.pe);
    }
    if (size != 0) put_bytes(to, source, size, NBI);
    if (to.space.may_be_overtaken() && to.space.is_busy(to.pe)) to.space.flush(to.pe);
    onesided::fence_stores();
    const WordOp op = signal_op == SHMEM_SIGNAL_SET ? WordOp::write : WordOp::add;
    update_word<std::uint64_t>(flag, op, &signal, nullptr, nullptr, NBI);
    engine::flush_held_frames();
    if (completion == BLOCKING && size > onesided::kCopyLimit) to.space.flush_local(to.pe);
  });
}

void tutti_shmem_iput(call_site site, shmem_ctx_t ctx, void* dest, const void* source, ptrdiff_t dest_stride,
                      ptrdiff_t source_stride, size_t block, size_t count, int width, int pe) {
  serve(site, [&] {
    transfer_strided(ctx, Way::out, {source, source_stride}, {dest, dest_stride}, block, count, width, pe);
  });
}

void tutti_shmem_iget(call_site site, shmem_ctx_t ctx, void* dest, const void* source, ptrdiff_t dest_stride,
                      ptrdiff_t source_stride, size_t block, size_t count, int width, int pe) {
  serve(site, [&] {
    transfer_strided(ctx, Way::in, {dest, dest_stride}, {source, source_stride}, block, count, width, pe);
  });
}

[[gnu::flatten]] void tutti_shmem_atomic(call_site site, shmem_ctx_t ctx, operation op, const void* word,
                                         const void* operand, const void* expected, void* previous, int width, int pe,
                                         completion completion) {
  serve(site, [&] {
    const Remote at = locate(ctx, word, width, pe);
    const auto word_op = static_cast<WordOp>(op);
    if (inspect::is_on()) [[unlikely]]
      inspect::access(at, width, {word_op != WordOp::read, previous != nullptr, width, completion});
    if (width == 8) return update_word<std::uint64_t>(at, word_op, operand, expected, previous, completion);
    update_word<std::uint32_t>(at, word_op, operand, expected, previous, completion);
  });
}

void tutti_shmem_fence(call_site site, shmem_ctx_t ctx) {
  if (!ctx) return;
  serve(site, [] {
    if (inspect::is_on()) [[unlikely]]
      inspect::delivery();
    bool is_sending = false;
    for (const Zone& zone : symmetric.zones()) {
      if (zone.space->may_be_overtaken()) zone.space->flush_all();
      is_sending |= zone.space->is_busy();
    }
    // What follows is often a flag, and the first frame after a poll is never held back.
    if (is_sending) engine::progress();
    onesided::fence_stores();
  });
}

void tutti_shmem_quiet(call_site site, shmem_ctx_t ctx) {
  if (!ctx) return;
  serve(site, [] {
    check_running();
    quiet();
    symmetric.heap().space->poll_now_and_then();
  });
}

void tutti_shmem_quiet_pes(call_site site, shmem_ctx_t ctx, const int* pes, size_t count) {
  if (!ctx) return;
  serve(site, [&] {
    for (const int pe : std::span{pes, count}) {
      const int target = locate(ctx, reinterpret_cast<const void*>(symmetric.heap().begin), 1, pe).pe;
      if (inspect::is_on()) [[unlikely]]
        inspect::quiet(target);
      for (const Zone& zone : symmetric.zones()) zone.space->flush(target);
    }
  });
}

}  // namespace tutti::shmem
