#include "api/rma.hpp"

#include "api/steered.hpp"
#include "win/win.hpp"

namespace tutti::api {
namespace {

using onesided::WordOp;

void check_assertions(int assertions, int allowed) {
  if ((assertions & ~allowed) == 0) return;
  fail(ErrorClass::assertion, "The assertions {:#x} include one that this call does not take.", assertions);
}

// The origin arguments of a fetching accumulate, which MPI_NO_OP ignores.
win::Elements operand_of(const void* origin_addr, Count count, Datatype* type, const Op& op) {
  if (op.id() == OpId::mpi_no_op) return {};
  check_buffer(origin_addr, non_negative(count, "origin_count"), committed(type, "origin_datatype"), "origin_addr");
  return {origin_addr, count, type};
}

}  // namespace

void put(const void* origin_addr, Count origin_count, Datatype& origin_datatype, int target_rank, Count target_disp,
         Count target_count, Datatype& target_datatype, Win& win) {
  const bool alike = &origin_datatype == &target_datatype && origin_count == target_count;
  if (alike && win.try_put(origin_addr, {target_rank, target_disp, target_count, target_datatype})) [[likely]]
    return;
  win.put({origin_addr, origin_count, &origin_datatype}, {target_rank, target_disp, target_count, target_datatype});
}

void get(void* origin_addr, Count origin_count, Datatype& origin_datatype, int target_rank, Count target_disp,
         Count target_count, Datatype& target_datatype, Win& win) {
  const bool alike = &origin_datatype == &target_datatype && origin_count == target_count;
  if (alike && win.try_get(origin_addr, {target_rank, target_disp, target_count, target_datatype})) [[likely]]
    return;
  win.get({origin_addr, origin_count, &origin_datatype}, {target_rank, target_disp, target_count, target_datatype});
}

void accumulate(const void* origin_addr, Count origin_count, Datatype& origin_datatype, int target_rank,
                Count target_disp, Count target_count, Datatype& target_datatype, Op& op, Win& win) {
  if (op.id() == OpId::mpi_no_op) fail(ErrorClass::op, "MPI_NO_OP is only for calls that fetch.");
  const win::Target target{target_rank, target_disp, target_count, target_datatype};
  const bool one_each = &origin_datatype == &target_datatype && origin_count == 1 && target_count == 1;
  const std::optional<WordOp> word_op = onesided::word_op(op.id());
  if (one_each && word_op && win.try_update(*word_op, origin_addr, nullptr, nullptr, target)) return;
  win.accumulate({origin_addr, origin_count, &origin_datatype}, {}, target, op);
}

void get_accumulate(const void* origin_addr, Count origin_count, Datatype* origin_datatype, void* result_addr,
                    Count result_count, Datatype& result_datatype, int target_rank, Count target_disp,
                    Count target_count, Datatype& target_datatype, Op& op, Win& win) {
  win.accumulate(operand_of(origin_addr, origin_count, origin_datatype, op),
                 {result_addr, result_count, &result_datatype},
                 {target_rank, target_disp, target_count, target_datatype}, op);
}

void fetch_and_op(const void* origin_addr, void* result_addr, Datatype& datatype, int target_rank, Count target_disp,
                  Op& op, Win& win) {
  const void* const operand = op.id() == OpId::mpi_no_op ? nullptr : required(origin_addr, "origin_addr");
  const std::optional<WordOp> word_op = onesided::word_op(op.id());
  if (word_op && win.try_update(*word_op, operand, nullptr, result_addr, {target_rank, target_disp, 1, datatype}))
      [[likely]] {
    return;
  }
  if (!datatype.is_predefined()) fail(ErrorClass::type, "The datatype must be predefined. Use MPI_Get_accumulate.");
  get_accumulate(operand, 1, &datatype, result_addr, 1, datatype, target_rank, target_disp, 1, datatype, op, win);
}

void compare_and_swap(const void* origin_addr, const void* compare_addr, void* result_addr, Datatype& datatype,
                      int target_rank, Count target_disp, Win& win) {
  const win::Target target{target_rank, target_disp, 1, datatype};
  if (target_rank != kProcNull) {
    required(origin_addr, "origin_addr");
    required(compare_addr, "compare_addr");
    required(result_addr, "result_addr");
  }
  if (win.try_update(WordOp::compare_swap, origin_addr, compare_addr, result_addr, target)) [[likely]]
    return;
  win.compare_and_swap(origin_addr, compare_addr, result_addr, target);
}

void rput(const void* origin_addr, Count origin_count, Datatype& origin_datatype, int target_rank, Count target_disp,
          Count target_count, Datatype& target_datatype, Win& win, Request*& request) {
  win.check_passive(target_rank);
  put(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count, target_datatype, win);
  request = &win.request_for(target_rank);
}

void rget(void* origin_addr, Count origin_count, Datatype& origin_datatype, int target_rank, Count target_disp,
          Count target_count, Datatype& target_datatype, Win& win, Request*& request) {
  win.check_passive(target_rank);
  get(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count, target_datatype, win);
  request = &win.request_for(target_rank);
}

void raccumulate(const void* origin_addr, Count origin_count, Datatype& origin_datatype, int target_rank,
                 Count target_disp, Count target_count, Datatype& target_datatype, Op& op, Win& win,
                 Request*& request) {
  win.check_passive(target_rank);
  accumulate(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count, target_datatype, op,
             win);
  request = &win.request_for(target_rank);
}

void rget_accumulate(const void* origin_addr, Count origin_count, Datatype* origin_datatype, void* result_addr,
                     Count result_count, Datatype& result_datatype, int target_rank, Count target_disp,
                     Count target_count, Datatype& target_datatype, Op& op, Win& win, Request*& request) {
  win.check_passive(target_rank);
  get_accumulate(origin_addr, origin_count, origin_datatype, result_addr, result_count, result_datatype, target_rank,
                 target_disp, target_count, target_datatype, op, win);
  request = &win.request_for(target_rank);
}

void win_fence(int assertions, Win& win) {
  check_assertions(assertions, mpi::kModeNostore | mpi::kModeNoput | mpi::kModeNoprecede | mpi::kModeNosucceed);
  win.epochs.fence(assertions);
}

void win_post(Group& group, int assertions, Win& win) {
  check_assertions(assertions, mpi::kModeNocheck | mpi::kModeNostore | mpi::kModeNoput);
  win.epochs.post(group, assertions);
}

void win_start(Group& group, int assertions, Win& win) {
  check_assertions(assertions, mpi::kModeNocheck);
  win.epochs.start(group, assertions);
}

void win_complete(Win& win) { win.epochs.complete(); }
void win_wait(Win& win) { win.epochs.wait(); }
void win_test(Win& win, bool& flag) {
  if (steered::is_on()) [[unlikely]] {
    flag = steered::test([&] { return win.epochs.may_stop_waiting(); }, {}, steered::Form::looks);
    return flag ? win.epochs.wait() : void();
  }
  flag = win.epochs.test();
}

void win_lock(int lock_type, int rank, int assertions, Win& win) {
  if (lock_type != mpi::kLockShared && lock_type != mpi::kLockExclusive) {
    fail(ErrorClass::locktype, "The lock type must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE.");
  }
  check_assertions(assertions, mpi::kModeNocheck);
  win.check_rank(rank);
  if (rank != kProcNull) win.epochs.lock(rank, lock_type == mpi::kLockExclusive, assertions);
}

void win_unlock(int rank, Win& win) {
  win.check_rank(rank);
  if (rank != kProcNull) win.epochs.unlock(rank);
}

void win_lock_all(int assertions, Win& win) {
  check_assertions(assertions, mpi::kModeNocheck);
  win.epochs.lock_all(assertions);
}

void win_unlock_all(Win& win) { win.epochs.unlock_all(); }
void win_flush(int rank, Win& win) { win.flush(rank); }
void win_flush_all(Win& win) { win.flush_all(); }
void win_flush_local(int rank, Win& win) { win.flush_local(rank); }
void win_flush_local_all(Win& win) { win.flush_local_all(); }
void win_sync(Win& win) { win.sync(); }

}  // namespace tutti::api
