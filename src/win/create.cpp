#include "win/create.hpp"

#include <algorithm>
#include <bit>

#include "base/error_of.hpp"
#include "coll/coll.hpp"
#include "comm/create.hpp"
#include "host/host.hpp"
#include "object/comm_details.hpp"
#include "os/memory.hpp"

namespace tutti::win {
namespace {

using onesided::HostBlock;
using onesided::Segment;
using onesided::SegmentCard;

constexpr Count kTooLarge = Count{1} << 60;

Count page_size() { return static_cast<Count>(os::page_size()); }

bool is_on_this_host(PeerId peer) { return engine::host().place_of(peer) >= 0; }

Ref<Comm> own_comm(Comm& parent) {
  if (parent.is_inter()) fail(ErrorClass::comm, "A window needs an intracommunicator. Use MPI_Intercomm_merge first.");
  return comm::private_duplicate(parent);
}

// Pages are taken only as they are touched, and a shortage then would be the end of the process.
void check_room(Comm& comm, Count own_size) {
  constexpr Count kWorthChecking = 16 << 20;
  const std::vector<Count> sizes = coll::allgather_values(comm, std::min(own_size, kTooLarge));
  Count everywhere = 0;
  Count here = 0;
  for (int rank = 0; rank < comm.size(); ++rank) {
    everywhere = std::min(everywhere + sizes[rank], kTooLarge);
    if (is_on_this_host(comm.group->peer(rank))) here = std::min(here + sizes[rank], kTooLarge);
  }
  if (everywhere < kWorthChecking) return;
  const Count at_hand = os::memory_at_hand();
  const auto short_rank = coll::allreduce(comm, here > at_hand ? comm.rank : -1, OpId::mpi_max);
  if (here > at_hand) {
    fail(ErrorClass::no_mem, "The window needs {} bytes on this host, which has {} left for the job.", here, at_hand);
  }
  if (short_rank >= 0) fail(ErrorClass::no_mem, "The host of rank {} lacks the memory for the window.", short_rank);
}

// A rank that cannot make its segment still takes part, with an empty card, so that nobody waits for it in vain.
template <class MakeSegment>
Ref<Win> assemble(const Ref<Comm>& comm, Flavor flavor, const Terms& terms, MakeSegment make_segment) {
  Ref<Segment> own;
  const std::optional<Error> error = error_of([&] {
    Ref<Segment> made = make_segment();
    made->make_window(comm->size(), terms.unit);
    own = std::move(made);
  });
  const std::vector<SegmentCard> cards = coll::allgather_values(*comm, own ? own->card() : SegmentCard{});
  if (error) throw Error{*error};
  for (int rank = 0; rank < comm->size(); ++rank) {
    if (cards[rank].id == 0) fail(ErrorClass::no_mem, "Rank {} could not get the memory for its part.", rank);
  }
  auto window = make_ref<Win>(comm, own, cards, flavor);
  comm->details->window = window->annotations.owner();
  window->set_hints(terms.hints);
  return window;
}

struct SharedPart {
  Count size;
  bool may_be_apart;
};

// Where each rank's part starts, and then the total.
std::vector<Count> lay_out(const std::vector<SharedPart>& parts) {
  const bool apart = std::all_of(parts.begin(), parts.end(), [](const SharedPart& part) { return part.may_be_apart; });
  std::vector<Count> offsets{0};
  for (const SharedPart& part : parts) {
    const Count end = std::min(offsets.back() + std::min(part.size, kTooLarge), kTooLarge);
    offsets.push_back(apart ? round_up(end, page_size()) : end);
  }
  return offsets;
}

}  // namespace

Ref<Win> create(Comm& parent, void* base, const Terms& terms) {
  const MutableBytes memory{static_cast<std::byte*>(base), static_cast<std::size_t>(terms.size)};
  return assemble(own_comm(parent), Flavor::create, terms, [&] { return Segment::over(memory); });
}

Ref<Win> allocate(Comm& parent, const Terms& terms) {
  const Count wanted = terms.hints.number("mpi_minimum_memory_alignment").value_or(0);
  const Count alignment = wanted > page_size() && std::has_single_bit<std::uint64_t>(wanted) ? wanted : 1;
  const Ref<Comm> comm = own_comm(parent);
  check_room(*comm, terms.size);
  return assemble(comm, Flavor::allocate, terms, [&] {
    HostBlock block = HostBlock::allocate(std::min(terms.size, INT64_MAX - alignment) + alignment - 1);
    block.lend_to_program(HostBlock::AtFork::copy);
    const auto address = reinterpret_cast<std::intptr_t>(block.data());
    const Count skipped = round_up(address, alignment) - address;
    block.back(skipped, terms.size);
    return Segment::in_block(std::move(block), skipped, terms.size);
  });
}

Ref<Win> allocate_shared(Comm& parent, const Terms& terms) {
  const Ref<Comm> comm = own_comm(parent);
  for (int rank = 0; rank < comm->size(); ++rank) {
    if (is_on_this_host(comm->group->peer(rank))) continue;
    fail(ErrorClass::rma_shared, "The ranks do not all share memory. Split them first with MPI_COMM_TYPE_SHARED.");
  }
  check_room(*comm, terms.size);
  const bool may_be_apart = terms.hints.flag("alloc_shared_noncontig").value_or(false);
  const std::vector<Count> offsets = lay_out(coll::allgather_values(*comm, SharedPart{terms.size, may_be_apart}));

  HostBlock block;
  std::optional<Error> error;
  if (comm->rank == 0) error = error_of([&] { block = HostBlock::allocate(offsets.back()); });
  const std::uint64_t block_at = coll::bcast_value(*comm, block.offset(), 0);
  if (error) throw Error{*error};
  if (block_at == 0) fail(ErrorClass::no_mem, "Rank 0 could not get the window's {} bytes.", offsets.back());

  return assemble(comm, Flavor::shared, terms, [&] {
    if (comm->rank != 0) block = HostBlock::attach(block_at, offsets.back());
    block.back(offsets[comm->rank], terms.size);
    block.lend_to_program(HostBlock::AtFork::share);
    return Segment::in_block(std::move(block), offsets[comm->rank], terms.size);
  });
}

Ref<Win> create_dynamic(Comm& parent, const Terms& terms) {
  return assemble(own_comm(parent), Flavor::dynamic, terms, Segment::dynamic);
}

void free(Win& window) {
  window.epochs.check_closed();
  window.annotations.attributes.clear();
  window.space.flush_all();  // the last unlocks
  coll::barrier(window.comm());
  window.free_handle();
}

MutableBytes shared_part(Win& window, int rank) {
  const SegmentCard& theirs = window.space.card(rank);
  const auto size = static_cast<std::size_t>(theirs.size);
  if (window.flavor == Flavor::shared) {
    // An empty part has an address only to keep a contiguous window's arithmetic right.
    if (size == 0 && window.hints().flag("alloc_shared_noncontig").value_or(false)) return {};
    const Segment& own = window.space.segment();
    return {own.data() + static_cast<Count>(theirs.shared_at - own.card().shared_at), size};
  }
  std::byte* const start = window.space.map(rank, 0, theirs.size);
  return {start, start ? size : 0};
}

}  // namespace tutti::win
