// The general forms of a window's operations, with every check.
#include <array>

#include "datatype/builtin.hpp"
#include "win/win.hpp"

namespace tutti {
namespace {

using onesided::Place;
using win::Elements;
using win::Target;

class AccessRequest final : public Request {
 public:
  explicit AccessRequest(HandleIndex window) : window_{window} {}
  AnyHandle error_owner() const override { return {ObjectKind::win, window_}; }

 private:
  HandleIndex window_;
};

void check_fits(Count size, const char* source, Count room, const char* destination) {
  if (size <= room) return;
  fail(ErrorClass::truncate, "The {} has {} bytes, but the {} holds only {}. Check the counts and datatypes.", source,
       size, destination, room);
}

const Datatype& element_of(const Datatype& type) {
  if (type.element()) return *type.element();
  fail(ErrorClass::type, "{} mixes predefined datatypes. An accumulate needs one made of a single kind.",
       type.describe());
}

void check_same_element(const Datatype& type, const Datatype& target_element) {
  const datatype::Builtin& ours = datatype::builtin(element_of(type).id());
  const datatype::Builtin& theirs = datatype::builtin(target_element.id());
  if (ours.format == theirs.format && ours.size == theirs.size) return;
  fail(ErrorClass::type, "The target's datatype is made of {}, but another is made of {}. Use the same on both sides.",
       theirs.name, ours.name);
}

void check_comparable(const Datatype& type) {
  using enum datatype::Format;
  if (type.is_predefined()) {
    const datatype::Builtin& builtin = datatype::builtin(type.id());
    if (builtin.is_integer() || builtin.format == byte || builtin.format == boolean || builtin.format == logical)
      return;
  }
  fail(ErrorClass::type, "{} cannot be compared and swapped. Use a predefined integer, logical or byte type.",
       type.describe());
}

}  // namespace

// Empty for MPI_PROC_NULL.
std::optional<Place> Win::begin_access(const Target& target) {
  check_rank(target.rank);
  if (target.rank == kProcNull) return std::nullopt;
  if (target.displacement < 0 && flavor != win::Flavor::dynamic) {
    fail(ErrorClass::disp, "The displacement at rank {} is {}, which is negative.", target.rank, target.displacement);
  }
  Count offset = 0;
  Count size = 0;
  if (__builtin_mul_overflow(target.displacement, space.card(target.rank).unit, &offset) ||
      __builtin_mul_overflow(target.count, target.type.size(), &size)) {
    fail(ErrorClass::rma_range, "{} elements at displacement {} lie beyond any window of rank {}.", target.count,
         target.displacement, target.rank);
  }
  if (!epochs.try_access(target.rank)) {
    fail(ErrorClass::rma_sync,
         "The {} bytes at offset {} of rank {} are accessed outside an epoch. Open one with MPI_Win_fence, "
         "MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all.",
         size, offset, target.rank);
  }
  win::has_unfenced_stores = true;
  return Place::of(offset, target.count, target.type);
}

void Win::put(const Elements& origin, const Target& target) {
  const std::optional<Place> place = begin_access(target);
  if (!place) return;
  const Buffer from = origin.buffer(*comm_);
  check_fits(from.size, "origin", place->size, "target");
  space.put(target.rank, from, {place->offset, from.size, place->layout});
}

void Win::get(const Elements& origin, const Target& target) {
  const std::optional<Place> place = begin_access(target);
  if (!place) return;
  const Buffer to = origin.buffer(*comm_);
  check_fits(place->size, "target", to.size, "origin");
  space.get(target.rank, *place, to);
}

void Win::accumulate(const Elements& origin, const Elements& result, const Target& target, const Op& op) {
  if (op.is_user()) fail(ErrorClass::op, "One-sided calls take only predefined operations.");
  const std::optional<Place> place = begin_access(target);
  if (!place) return;
  const Buffer operand = origin.buffer(*comm_);
  const Buffer previous = result.buffer(*comm_);
  check_fits(operand.size, "origin", place->size, "target");
  if (result.type) check_fits(place->size, "target", previous.size, "result");
  if (place->size == 0) return;

  const Datatype& element = element_of(target.type);
  if (operand.size > 0) check_same_element(*origin.type, element);
  if (result.type) check_same_element(*result.type, element);
  check_op(op, element);
  // A short operand leaves the rest of the target as it is, but all of it is fetched.
  if (result.type && operand.size < place->size) {
    space.update(target.rank, *place, {element.id(), OpId::mpi_no_op}, {}, previous);
  }
  space.update(target.rank, {place->offset, operand.size, place->layout}, {element.id(), op.id()}, operand, previous);
}

void Win::compare_and_swap(const void* origin, const void* compare, void* result, const Target& target) {
  check_comparable(target.type);
  const std::optional<Place> place = begin_access(target);
  if (!place) return;
  constexpr Count kWidestInteger = 16;
  const Count width = std::clamp<Count>(place->size, 0, kWidestInteger);  // so that the compiler sees the copies fit
  std::array<std::byte, 2 * kWidestInteger> operands;
  copy(Buffer::of(origin, width).classified(comm_->has_only_host_buffers), Buffer::of(operands.data(), width));
  copy(Buffer::of(compare, width).classified(comm_->has_only_host_buffers), Buffer::of(operands.data() + width, width));
  space.update(target.rank, *place, {.element = target.type.id(), .compares = true},
               Buffer::of(operands.data(), 2 * width),
               Buffer::of(result, width).classified(comm_->has_only_host_buffers));
}

Request& Win::request_for(int rank) {
  if (rank == kProcNull || !space.is_busy(rank)) {
    space.poll_now_and_then();
    return finished_request();
  }
  auto* request = new AccessRequest{index()};
  request->comm = comm_;
  space.finish_when_local(rank, *request);
  return *request;
}

}  // namespace tutti
