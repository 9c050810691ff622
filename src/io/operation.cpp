#include "io/operation.hpp"

#include <algorithm>

#include "coll/routines.hpp"
#include "io/file.hpp"
#include "io/two_phase.hpp"
#include "io/worker.hpp"

namespace tutti::io {
namespace {

using Aggregate = Tuning::Aggregate;

// Runs longer than these gain nothing from a detour through another rank. Across hosts, each run of a shared file
// system costs a round trip and perhaps a lock.
constexpr Count kLongLocalRun = 32 << 10;
constexpr Count kLongRemoteRun = 1 << 20;

// One rank's part in an operation, and its result.
struct Work {
  void transfer_alone() {
    outcome.attempt([this] { moved = transfer(file->storage(), access); });
  }

  Ref<File> file;
  Access access;
  Outcome outcome;
  Count moved = 0;

  // The rest is for collective calls.
  std::shared_ptr<const Tuning> tuning;
  bool in_background = false;
  bool has_started = false;
  Request* started = nullptr;  // the worker's job, if the rank has started alone
};

// What the ranks tell each other first, by taking the greatest of each. Only those that would aggregate have bounds.
struct Extent {
  Count least_begin_negated = -INT64_MAX;
  Count end = 0;
  Count file_size = 0;
  Count has_failed = 0;

  Range bounds() const { return {std::min(-least_begin_negated, end), end}; }
};

bool would_aggregate(const Work& work) {
  const Access& access = work.access;
  if (work.outcome.error() || access.positions.size() == 0 || work.file->is_atomic()) return false;
  if (!access.view->representation().is_native() || !access.view->is_ascending(access.positions)) return false;
  const Aggregate policy = work.tuning->policy(access.direction);
  if (policy != Aggregate::automatic) return policy == Aggregate::enable;
  if (work.tuning->keeps_stripes_apart(access.direction)) return true;
  const Count run = access.view->run_length();
  return run < access.positions.size() && run < (work.tuning->spans_hosts ? kLongRemoteRun : kLongLocalRun);
}

Extent extent_of(Work& work) {
  Extent extent;
  if (!work.has_started && would_aggregate(work)) {
    work.outcome.attempt([&] {
      const Range bounds = work.access.view->bounds(work.access.positions);
      extent = {-bounds.begin, bounds.end};
      if (work.access.direction == Direction::read) extent.file_size = work.file->storage().size();
    });
  }
  extent.has_failed = !work.has_started && work.outcome.error();
  return extent;
}

// A user's conversion functions stay on the program's thread.
void start_alone(Work& work) {
  work.has_started = true;
  if (work.in_background && !work.access.view->representation().runs_user_code()) {
    work.started = &start_in_background([&work] { work.transfer_alone(); });
  } else {
    work.transfer_alone();
  }
}

coll::Routine move_together(coll::Collective& call, Work& work) {
  const Access& access = work.access;
  const Extent own = extent_of(work);
  Extent all;
  const coll::Reduction greatest{&own, &all, sizeof all / sizeof(Count), &predefined_type(TypeId::mpi_int64_t),
                                 &predefined_op(OpId::mpi_max)};
  co_await coll::allreduce(call, greatest);
  call.check();
  if (all.has_failed) co_return;

  bool aggregates = all.bounds().size() > 0;
  if (aggregates && work.tuning->policy(access.direction) != Aggregate::enable &&
      !work.tuning->keeps_stripes_apart(access.direction)) {
    // Parts that are together longer than the stretch which they lie in are interleaved. The sum could overflow an
    // integer.
    auto spanned = static_cast<double>(own.bounds().size());
    const coll::Reduction sum{&spanned, &spanned, 1, &predefined_type(TypeId::mpi_double),
                              &predefined_op(OpId::mpi_sum)};
    co_await coll::allreduce(call, sum);
    call.check();
    aggregates = spanned > static_cast<double>(all.bounds().size());
  }
  const Count stop = access.direction == Direction::read ? all.file_size : INT64_MAX;
  Range positions;
  if (aggregates && own.bounds().size() > 0) {
    positions = {access.positions.begin, access.view->position_from(stop, access.positions)};
    work.moved = positions.size();
  } else if (!work.has_started) {
    start_alone(work);
    if (work.started) call.include(*std::exchange(work.started, nullptr));
    co_await call.transfers();
  }
  if (!aggregates) co_return;
  const Range bounds{std::min(all.bounds().begin, stop), std::min(all.end, stop)};
  const Participation part{work.file->storage(),      *work.tuning,       access,      positions, bounds,
                           work.file->always_locks(), work.in_background, work.outcome};
  co_await two_phase(call, part);
}

coll::Routine collective_access(coll::Collective& call, Work& work) {
  if (work.started) call.include(*std::exchange(work.started, nullptr));
  co_await call.transfers();
  co_await move_together(call, work);
  co_await Outcome::share(call, work.outcome);
}

class FileRequest : public Request {
 public:
  explicit FileRequest(Work begun) : work{std::move(begun)} { work.file->begin_operation(); }

  // From any thread.
  void complete() {
    const Ref<File> file = work.file;
    status.bytes = work.outcome.error() ? 0 : work.moved;
    finish(work.outcome.error() ? work.outcome.error()->kind : ErrorClass::success);
    file->end_operation();
  }

  // A system call cannot be taken back, so the operation finishes as usual.
  void cancel() override {}
  std::string explain_error() const override { return work.outcome.error() ? work.outcome.error()->detail : ""; }
  AnyHandle error_owner() const override { return work.file->annotations.owner(); }

  Work work;
};

coll::Routine complete_collective(coll::Collective& call, FileRequest& request) {
  try {
    co_await collective_access(call, request.work);
  } catch (const Error& error) {
    request.work.outcome.note(error);
  }
  request.complete();
}

Work collective_work(File& file, const MakeAccess& make_access) {
  Work work{.file = &file, .tuning = file.tuning()};
  work.outcome.attempt([&] { work.access = make_access(); });
  return work;
}

}  // namespace

Request& start_independent(File& file, Access access) {
  const bool runs_user_code = access.view->representation().runs_user_code();
  FileRequest* request = make_ref<FileRequest>(Work{&file, std::move(access)}).leak();
  const auto job = [request] {
    request->work.transfer_alone();
    request->complete();
  };
  if (runs_user_code) {
    job();
  } else {
    run_in_background(job);
  }
  return *request;
}

Count run_collective(File& file, const MakeAccess& make_access) {
  Work work = collective_work(file, make_access);
  coll::run(file.comm(), {coll::Kind::composite, coll::Form::internal},
            [&](coll::Collective& call) { return collective_access(call, work); });
  work.outcome.check();
  return work.moved;
}

Request& start_collective(File& file, const MakeAccess& make_access) {
  FileRequest* request = make_ref<FileRequest>(collective_work(file, make_access)).leak();
  Work& work = request->work;
  work.in_background = true;
  // Exchanges advance only inside MPI calls. What needs none starts now, and runs while the program computes.
  if (!work.outcome.error() && !would_aggregate(work)) start_alone(work);
  coll::start(file.comm(), {coll::Kind::composite, coll::Form::nonblocking}, [request](coll::Collective& call) {
    return complete_collective(call, *request);
  }).abandon();
  return *request;
}

}  // namespace tutti::io
