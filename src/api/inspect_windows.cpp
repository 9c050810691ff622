#include "api/inspect.hpp"
#include "tools/check/windows.hpp"
#include "tools/profile/recorder.hpp"

namespace tutti::api::inspect {
namespace {

using tools::check::Hold;
using tools::check::WindowCall;

void show_access(const WindowCall& call, Request** request = nullptr) {
  if (call.target.rank == kProcNull) return;
  const PeerId target = call.window.comm().group->peer(call.target.rank);
  if (call.origin.is_valid()) tools::record_access(target, call.origin.count * call.origin.type->size(), false);
  if (call.result.is_valid()) tools::record_access(target, call.target.count * call.target.type.size(), true);
  if (tools::check::is_following_buffers) tools::check::check_access(call, request);
}

}  // namespace

void put(const void* origin, Count count, Datatype& type, int rank, Count displacement, Count target_count,
         Datatype& target_type, Win& win, Request** request) {
  show_access(
      {.window = win, .target = {rank, displacement, target_count, target_type}, .origin = {origin, count, &type}},
      request);
}

void get(void* origin, Count count, Datatype& type, int rank, Count displacement, Count target_count,
         Datatype& target_type, Win& win, Request** request) {
  show_access(
      {.window = win, .target = {rank, displacement, target_count, target_type}, .result = {origin, count, &type}},
      request);
}

void accumulate(const void* origin, Count count, Datatype& type, int rank, Count displacement, Count target_count,
                Datatype& target_type, Op& /*op*/, Win& win, Request** request) {
  show_access({.window = win,
               .target = {rank, displacement, target_count, target_type},
               .origin = {origin, count, &type},
               .is_atomic = true},
              request);
}

void get_accumulate(const void* origin, Count count, Datatype* type, void* result, Count result_count,
                    Datatype& result_type, int rank, Count displacement, Count target_count, Datatype& target_type,
                    Op& op, Win& win, Request** request) {
  show_access({.window = win,
               .target = {rank, displacement, target_count, target_type},
               .origin = {origin, count, op.id() == OpId::mpi_no_op ? nullptr : type},
               .result = {result, result_count, &result_type},
               .is_atomic = true},
              request);
}

void fetch_and_op(const void* origin, void* result, Datatype& type, int rank, Count displacement, Op& op, Win& win) {
  get_accumulate(origin, 1, &type, result, 1, type, rank, displacement, 1, type, op, win);
}

void compare_and_swap(const void* origin, const void* compare, void* result, Datatype& type, int rank,
                      Count displacement, Win& win) {
  show_access({win, {rank, displacement, 1, type}, {origin, 1, &type}, {result, 1, &type}, {compare, 1, &type}, true});
}

void win_lock(int lock_type, int rank, int /*assertions*/, Win& win) {
  tools::check::on_lock(win, rank, lock_type == mpi::kLockExclusive ? Hold::exclusive : Hold::shared);
}

void win_lock_all(int /*assertions*/, Win& win) { tools::check::on_lock(win, kAnySource, Hold::shared); }

void win_fence(int /*assertions*/, Win& win) {
  tools::record_meeting(win.comm());
  tools::check::on_fence(win);
}

void win_test(Win& win, bool& flag) {
  if (flag) win_wait(win);
}

void win_wait(Win& win) { tools::check::on_exposure_over(win); }
void win_post(Group& /*group*/, int /*assertions*/, Win& win) { tools::check::on_post(win); }
void win_complete(Win& win) { win_flush_all(win); }
void win_unlock(int rank, Win& win) { tools::check::on_unlock(win, rank); }
void win_unlock_all(Win& win) { win_unlock(kAnySource, win); }
void win_flush(int rank, Win& win) { tools::check::on_flush(win, rank); }
void win_flush_all(Win& win) { win_flush(kAnySource, win); }
void win_flush_local(int rank, Win& win) { tools::check::on_flush_local(win, rank); }
void win_flush_local_all(Win& win) { win_flush_local(kAnySource, win); }

}  // namespace tutti::api::inspect
