// Where in a file an access goes.
#include "base/constants.hpp"
#include "coll/coll.hpp"
#include "datatype/shape.hpp"
#include "io/file.hpp"
#include "io/outcome.hpp"

namespace tutti {
namespace {

using io::Access;

Count etypes_in(const Access& access) { return access.positions.size() / access.view->etype_size(); }

Access placed(Count offset, Access access) {
  const io::View& view = *access.view;
  const Count begin = view.position_of(offset);
  access.positions = {begin, datatype::checked_sum(begin, access.positions.size())};
  if (access.positions.size() > 0) view.bounds(access.positions);
  return access;
}

}  // namespace

Access File::describe(io::Direction direction, const void* base, Count count, const Datatype& type) const {
  const bool writes = direction == io::Direction::write;
  if (writes) check_writable();
  if (!writes && (mode_ & mpi::kModeWronly)) {
    fail(ErrorClass::access, "\"{}\" was opened with MPI_MODE_WRONLY.", storage_.path());
  }
  Access access{direction, const_cast<void*>(base), count, &type, view(), {}, atomic_ || always_locks_};
  if (type.is_converted() && access.view->representation().is_native()) {
    fail(ErrorClass::unsupported_datarep,
         "The job's hosts differ in their long double, so a file cannot hold a native one. Set a view with "
         "\"external32\".");
  }
  const Count size = datatype::checked_product(count, access.view->representation().in_file(type)->size());
  access.kind = Buffer::of_program(base, count, type, comm_->has_only_host_buffers).kind;
  if (access.view->is_empty()) {
    if (writes && size > 0)
      fail(ErrorClass::io, "The view of \"{}\" is empty, and has no room for {} bytes.", storage_.path(), size);
    return access;
  }
  if (size % access.view->etype_size() != 0) {
    fail(ErrorClass::io, "{} x {} is {} bytes, which is no whole number of the view's etypes of {}.", count,
         type.describe(), size, access.view->etype_size());
  }
  access.positions.end = size;
  return access;
}

void File::check_seekable() const {
  if (mode_ & mpi::kModeSequential) {
    fail(ErrorClass::unsupported_operation,
         "\"{}\" was opened with MPI_MODE_SEQUENTIAL, which allows only reads and writes at the shared pointer.",
         storage_.path());
  }
}

Access File::at(Count offset, Access access) const {
  check_seekable();
  return placed(offset, std::move(access));
}

Access File::at_pointer(Access access) {
  check_seekable();
  const Count offset = pointer_.fetch_add(etypes_in(access));
  return placed(offset, std::move(access));
}

Access File::at_shared_pointer(Access access) {
  const Count offset = shared_pointer_->advance(etypes_in(access));
  return placed(offset, std::move(access));
}

// The last rank knows the total, and has it only once every rank's earlier use of the pointer is over.
Access File::in_rank_order(Access access) {
  const int last = comm_->size() - 1;
  const Count before = coll::sum_before(*comm_, etypes_in(access));
  const Count start = comm_->rank == last ? shared_pointer_->advance(before + etypes_in(access)) : 0;
  return placed(coll::bcast_value(*comm_, start, last) + before, std::move(access));
}

Count File::pointer() const {
  check_seekable();
  return pointer_;
}

Count File::seek_target(Count current, Count offset, int whence) const {
  check_seekable();
  Count from = 0;
  if (whence == mpi::kSeekCur) {
    from = current;
  } else if (whence == mpi::kSeekEnd) {
    from = view()->offset_of_end(storage_.size());
  } else if (whence != mpi::kSeekSet) {
    fail(ErrorClass::arg, "The argument whence is {}. Pass MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END.", whence);
  }
  const Count target = datatype::checked_sum(from, offset);
  if (target < 0) fail(ErrorClass::arg, "The seek leads to offset {}, which is before the view's start.", target);
  return target;
}

void File::seek(Count offset, int whence) { pointer_ = seek_target(pointer_, offset, whence); }

void File::seek_shared(Count offset, int whence) {
  io::check_same(*comm_, offset, "the offset");
  io::check_same(*comm_, whence, "the argument whence");
  io::on_every_rank(*comm_, [&] {
    if (comm_->rank == 0) shared_pointer_->set(seek_target(shared_pointer(), offset, whence));
  });
}

}  // namespace tutti
