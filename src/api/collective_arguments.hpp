// What the three chapters of collectives share. Each collective is planned once, for its three forms.
#pragma once

#include "api/aliasing.hpp"
#include "api/arguments.hpp"
#include "api/routes.hpp"
#include "coll/routines.hpp"

namespace tutti::api {

// A collective whose arguments have been checked. `body` makes its routine, and owns what that needs.
template <class Body>
class Plan {
 public:
  Plan(Comm& comm, coll::Kind kind, int root, Body body, bool calls_program = false)
      : comm_{comm}, kind_{kind}, root_{root}, calls_program_{calls_program}, body_{std::move(body)} {}
  Plan(Comm& comm, coll::Kind kind, Body body, bool calls_program = false)
      : Plan{comm, kind, kUndefined, std::move(body), calls_program} {}

  void run() && { coll::run(comm_, {kind_, coll::Form::blocking, root_}, body_); }
  Request* start() && { return request(coll::Form::nonblocking); }
  Request* prepare() && { return request(coll::Form::persistent); }

 private:
  Request* request(coll::Form form) {
    return &coll::start(comm_, {kind_, form, root_}, std::move(body_), !calls_program_);
  }

  Comm& comm_;
  coll::Kind kind_;
  int root_;
  bool calls_program_;
  Body body_;
};

[[noreturn, gnu::cold]] void fail_in_place(const char* argument);
inline void refuse_in_place(const void* buffer, const char* argument) {
  if (buffer == kInPlace) [[unlikely]]
    fail_in_place(argument);
}

// One of the user's buffers, unchecked, since whether it matters depends on the rank and the other arguments.
struct BufferArguments {
  struct Names {
    const char* buffer;
    const char* count;
    const char* type;
  };
  static constexpr Names kSend{"sendbuf", "sendcount", "sendtype"};
  static constexpr Names kReceive{"recvbuf", "recvcount", "recvtype"};

  BufferArguments(const void* buffer, Count each, Datatype* of) : base{buffer}, count{each}, type{of} {}
  // Displacements count extents.
  BufferArguments(const void* buffer, CountArray each, CountArray at, Datatype* of)
      : shape{Shape::counted}, base{buffer}, type{of}, counts{each}, displacements{at} {}
  // Displacements count bytes.
  BufferArguments(const void* buffer, CountArray each, CountArray at, ObjectArray<Datatype> of)
      : shape{Shape::typed}, base{buffer}, counts{each}, displacements{at}, types{of} {}

  // Checks the arguments, as those of `how_many` blocks.
  coll::Blocks blocks(const Comm& comm, int how_many, const Names& names) const {
    refuse_in_place(base, names.buffer);
    if (shape != Shape::uniform) return list_blocks(comm, how_many, names);
    non_negative(count, names.count);
    const Datatype& checked = committed(type, names.type);
    if (how_many > 0) check_buffer(base, count, checked, names.buffer);
    return {buffer_on(comm, base, count, checked), count, checked};
  }
  coll::Blocks list_blocks(const Comm& comm, int how_many, const Names& names) const;
  // The same, for one buffer that stands for every block.
  coll::Blocks single(const Comm& comm, const Names& names) const {
    return coll::Blocks::repeated(blocks(comm, 1, names)[0]);
  }

  enum class Shape { uniform, counted, typed } shape = Shape::uniform;
  const void* base;
  Count count = 0;
  Datatype* type = nullptr;
  CountArray counts;
  CountArray displacements;
  ObjectArray<Datatype> types;
};

// A rank's part in a collective with a root.
struct Role {
  bool is_root;
  bool is_member;  // has a block of its own, as all but the root's group on an intercommunicator do
};
[[noreturn, gnu::cold]] void fail_root(const Comm& comm, int root);
inline Role check_root(const Comm& comm, int root) {
  if (comm.is_inter() && (root == kRoot || root == kProcNull)) return {.is_root = root == kRoot, .is_member = false};
  if (!is_peer(root, comm)) [[unlikely]]
    fail_root(comm, root);
  return {.is_root = !comm.is_inter() && root == comm.rank, .is_member = true};
}

// For a rank's own block on each side. Different datatypes may interleave from one address.
inline bool check_alias(const Buffer& sent, const Buffer& received) {
  const bool is_alias =
      sent.data == received.data && sent.layout == received.layout && sent.size > 0 && received.size > 0;
  if (is_alias) [[unlikely]]
    refuse_alias();
  return is_alias;
}

// Says whether the send buffer is MPI_IN_PLACE, which an intercommunicator does not allow.
inline bool works_in_place(const Comm& comm, const void* buffer, const char* argument) {
  if (comm.is_inter()) refuse_in_place(buffer, argument);
  return buffer == kInPlace;
}

}  // namespace tutti::api
