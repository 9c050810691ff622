// A file's life and settings. Its pointers are in pointers.cpp.
#include "io/file.hpp"

#include <fcntl.h>

#include <bit>

#include "base/constants.hpp"
#include "base/text.hpp"
#include "bootstrap/bootstrap.hpp"
#include "coll/coll.hpp"
#include "comm/create.hpp"
#include "comm/environment.hpp"
#include "comm/hints.hpp"
#include "engine/wait.hpp"
#include "io/outcome.hpp"
#include "object/comm_details.hpp"
#include "os/files.hpp"

namespace tutti {
namespace {

using io::on_every_rank;

constexpr int kAccessModes = mpi::kModeRdonly | mpi::kModeRdwr | mpi::kModeWronly;

void check_mode(int mode) {
  constexpr int kKnown = kAccessModes | mpi::kModeAppend | mpi::kModeCreate | mpi::kModeDeleteOnClose | mpi::kModeExcl |
                         mpi::kModeSequential | mpi::kModeUniqueOpen;
  if ((mode & ~kKnown) != 0) fail(ErrorClass::amode, "The mode has bits that are no file's MPI_MODE_ constants.");
  if (!std::has_single_bit(static_cast<unsigned>(mode & kAccessModes))) {
    fail(ErrorClass::amode, "The mode needs exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR.");
  }
  if ((mode & mpi::kModeRdonly) && (mode & (mpi::kModeCreate | mpi::kModeExcl))) {
    fail(ErrorClass::amode, "MPI_MODE_RDONLY cannot go with MPI_MODE_CREATE or MPI_MODE_EXCL.");
  }
  if ((mode & mpi::kModeRdwr) && (mode & mpi::kModeSequential)) {
    fail(ErrorClass::amode, "MPI_MODE_RDWR cannot go with MPI_MODE_SEQUENTIAL.");
  }
}

int permissions_in(const Hints& hints) {
  const std::string text{trim(hints.get("file_perm").value_or(""))};
  const bool is_octal = !text.empty() && text.size() <= 4 && text.find_first_not_of("01234567") == std::string::npos;
  return is_octal ? std::stoi(text, nullptr, 8) : 0666;
}

}  // namespace

Ref<File> File::open(Comm& comm, std::string_view name, int mode, const Hints& hints) {
  if (comm.is_inter()) fail(ErrorClass::comm, "A file needs an intracommunicator. Use MPI_Intercomm_merge first.");
  Ref<File> file = make_ref<File>();
  file->comm_ = comm::private_duplicate(comm);
  file->comm_->details->annotations.set_name(fmt::format("the file {}", name));
  file->mode_ = mode;
  io::check_same(*file->comm_, mode, "the file's mode");
  check_mode(mode);
  file->open_storage(io::path_of(name), hints);
  file->noted_hints_ = {{"filename", std::string{name}},
                        {std::string{comm::kMemoryKindsKey}, std::string{comm::kMemoryKinds}}};
  file->set_hints(hints);
  // An NFS client writes back whole cached pages, over other hosts' bytes, unless it holds a byte-range lock.
  // Other hosts may have the file open through other communicators.
  const bool has_other_hosts = bootstrap::job().host_count > 1 && !(mode & mpi::kModeUniqueOpen);
  file->always_locks_ =
      !(mode & mpi::kModeRdonly) && (file->tuning_->spans_hosts || has_other_hosts) && file->storage_.is_on_nfs();
  file->shared_pointer_.emplace(*file->comm_);
  if (mode & mpi::kModeAppend) {
    on_every_rank(*file->comm_, [&] {
      file->pointer_ = file->storage_.size();
      if (comm.rank == 0) file->shared_pointer_->set(file->pointer_);
    });
  }
  return file;
}

// Rank 0 goes first, so that one rank creates the file and MPI_MODE_EXCL means something.
void File::open_storage(const std::string& path, const Hints& hints) {
  int flags = mode_ & mpi::kModeRdonly ? O_RDONLY : O_RDWR;
  if (mode_ & mpi::kModeWronly) flags = O_WRONLY;
  int creation = mode_ & mpi::kModeCreate ? O_CREAT : 0;
  if (creation && (mode_ & mpi::kModeExcl)) creation |= O_EXCL;
  on_every_rank(*comm_, [&] {
    if (comm_->rank != 0) return;
    // The program may change its directory before it closes the file.
    if (mode_ & mpi::kModeDeleteOnClose) {
      path_to_delete_ = path.starts_with('/') ? path : os::join_path(os::current_directory(), path);
    }
    const io::Striping wish{hints.number("striping_unit").value_or(0), hints.number("striping_factor").value_or(0)};
    if (creation && (wish.unit != 0 || wish.factor != 0) && io::create_with_striping(path, permissions_in(hints), wish))
      creation = 0;
    storage_.open(path, flags | creation, permissions_in(hints));
  });
  on_every_rank(*comm_, [&] {
    if (comm_->rank != 0) storage_.open(path, flags, 0);
  });
}

void File::close() {
  if (split) std::exchange(split, {})->request->abandon();
  wait_for_operations();
  const bool deletes = (mode_ & mpi::kModeDeleteOnClose) != 0;
  io::Outcome outcome;
  outcome.attempt([&] {
    on_every_rank(*comm_, [&] {
      io::Outcome flushed;
      if (!deletes) flushed.attempt([&] { storage_.sync(); });
      storage_.close();
      flushed.check();
    });
  });
  shared_pointer_.reset();
  if (deletes) {
    on_every_rank(*comm_, [&] {
      if (comm_->rank == 0) io::remove_file(path_to_delete_);
    });
  }
  outcome.check();
}

void File::sync() {
  wait_for_operations();
  on_every_rank(*comm_, [&] { storage_.sync(); });
  storage_.forget_cached();
}

void File::end_operation() {
  --operations_;
  engine::wake_waiters();
}

void File::wait_for_operations() const {
  engine::wait_until([this] { return operations_ == 0; }, {});
}

void File::check_writable() const {
  if (mode_ & mpi::kModeRdonly) fail(ErrorClass::read_only, "\"{}\" was opened with MPI_MODE_RDONLY.", storage_.path());
}

// Comparing the sizes also holds rank 0 back until the others have done their earlier writes.
void File::change_size(Count size, void (io::Storage::*change)(Count)) {
  wait_for_operations();
  io::check_same(*comm_, size, "the file's size");
  if (size < 0) fail(ErrorClass::arg, "The size is {}. It must not be negative.", size);
  check_writable();
  check_seekable();
  on_every_rank(*comm_, [&] {
    if (comm_->rank == 0) (storage_.*change)(size);
  });
  storage_.forget_cached();
}

void File::resize(Count size) { change_size(size, &io::Storage::resize); }

void File::preallocate(Count size) { change_size(size, &io::Storage::preallocate); }

void File::set_atomic(bool atomic) {
  io::check_same(*comm_, atomic, "the atomicity flag");
  atomic_ = atomic;
}

void File::set_hints(const Hints& hints) {
  auto updated = std::make_shared<io::Tuning>(*tuning());
  updated->update(*comm_, hints, storage_);
  const std::lock_guard lock{mutex_};
  tuning_ = std::move(updated);
  if (const std::optional<std::string> style = hints.get("access_style")) noted_hints_.set("access_style", *style);
  comm::note_asserted_kinds(*comm_, hints, noted_hints_);
}

Hints File::hints() const {
  const std::lock_guard lock{mutex_};
  Hints hints = tuning_->hints();
  for (const auto& [key, value] : noted_hints_.entries()) hints.set(key, value);
  return hints;
}

void File::set_view(Count displacement, const Datatype& etype, const Datatype& filetype,
                    std::string_view representation) {
  if (displacement == mpi::kDisplacementCurrent && (mode_ & mpi::kModeSequential)) {
    coll::barrier(*comm_);
    displacement = view()->address_of(view()->position_of(shared_pointer()));
  }
  std::shared_ptr<const io::View> fresh;
  on_every_rank(*comm_, [&] {
    fresh = std::make_shared<io::View>(displacement, etype, filetype, io::Representation::find(representation),
                                       !(mode_ & mpi::kModeRdonly));
  });
  on_every_rank(*comm_, [&] {
    if (comm_->rank == 0) shared_pointer_->set(0);
  });
  pointer_ = 0;
  const std::lock_guard lock{mutex_};
  view_ = std::move(fresh);
}

std::shared_ptr<const io::View> File::view() const {
  const std::lock_guard lock{mutex_};
  return view_;
}

std::shared_ptr<const io::Tuning> File::tuning() const {
  const std::lock_guard lock{mutex_};
  return tuning_;
}

}  // namespace tutti
