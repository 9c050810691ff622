#pragma once

#include "api/arguments.hpp"
#include "p2p/p2p.hpp"

namespace tutti::api {

[[noreturn, gnu::cold]] void fail_rank(const char* argument, int rank, const Comm& comm);
[[noreturn, gnu::cold]] void fail_tag(int tag);

inline bool is_peer(int rank, const Comm& comm) {
  return static_cast<unsigned>(rank) < static_cast<unsigned>(comm.peers->size());
}

inline p2p::Route destination(Comm& comm, int rank, int tag) {
  if (!is_peer(rank, comm) && rank != kProcNull) [[unlikely]]
    fail_rank("destination", rank, comm);
  if (tag < 0) [[unlikely]]
    fail_tag(tag);
  return {comm, rank, tag};
}

inline p2p::Route origin(Comm& comm, int rank, int tag) {
  if (!is_peer(rank, comm) && rank != kProcNull && rank != kAnySource) [[unlikely]]
    fail_rank("source", rank, comm);
  if (tag < 0 && tag != kAnyTag) [[unlikely]]
    fail_tag(tag);
  return {comm, rank, tag};
}

[[gnu::always_inline]] inline Buffer buffer_on(const Comm& comm, const void* base, Count count, const Datatype& type) {
  return Buffer::of_program(base, count, type, comm.has_only_host_buffers);
}

}  // namespace tutti::api
