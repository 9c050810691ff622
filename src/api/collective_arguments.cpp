#include "api/collective_arguments.hpp"

#include "api/routes.hpp"

namespace tutti::api {

coll::Blocks BufferArguments::list_blocks(const Comm& comm, int how_many, const Names& names) const {
  if (how_many == 0) return {};
  if (counts.is_null() || displacements.is_null() || (shape == Shape::typed && types.is_null())) {
    fail(ErrorClass::arg, "An array of counts, displacements or datatypes for {} is a null pointer.", names.buffer);
  }
  if (shape == Shape::counted) committed(type, names.type);
  coll::Blocks listed;
  std::optional<MemoryKind> kind;
  for (int i = 0; i < how_many; ++i) {
    if (counts[i] < 0) fail(ErrorClass::count, "{}s[{}] is {}; it must not be negative.", names.count, i, counts[i]);
    // Programs leave the datatypes of empty blocks null.
    if (counts[i] == 0) {
      listed.add({});
      continue;
    }
    const Datatype& checked = shape == Shape::typed ? committed(types[i], names.type) : *type;
    const std::byte* start =
        coll::Blocks::displaced(base, displacements[i] * (shape == Shape::typed ? 1 : checked.extent()));
    check_buffer(shape == Shape::typed ? start : base, counts[i], checked, names.buffer);
    Buffer block = Buffer::of(start, counts[i], checked);
    // Only blocks that are given by their addresses may lie in different allocations.
    if (block.size > 0 && (!kind || !base)) kind = block.classified(comm.has_only_host_buffers).kind;
    block.kind = kind.value_or(MemoryKind::host);
    listed.add(block);
  }
  return listed;
}

void fail_root(const Comm& comm, int root) {
  fail(ErrorClass::root, "The root is {}, but the {} has ranks 0 to {}.", root,
       comm.is_inter() ? "remote group" : "communicator", comm.peers->size() - 1);
}

void refuse_alias() {
  if (takes_alias_as_in_place) return;
  fail(ErrorClass::buffer, "The send and receive buffers are the same. Pass MPI_IN_PLACE for one of them.");
}

void fail_in_place(const char* argument) {
  fail(ErrorClass::buffer, "The argument {} is MPI_IN_PLACE, which this rank may not pass for it here.", argument);
}

}  // namespace tutti::api
