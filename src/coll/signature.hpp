// Which collective a rank called. Calls with different signatures never match.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "object/comm.hpp"

namespace tutti::coll {

enum class Kind : std::uint8_t {
  barrier,
  bcast,
  reduce,
  allreduce,
  allgather,
  allgatherv,
  alltoall,
  reduce_scatter,
  reduce_scatter_block,
  alltoallv,
  alltoallw,
  gather,
  gatherv,
  scatter,
  scatterv,
  scan,
  exscan,
  neighbor_allgather,
  neighbor_allgatherv,
  neighbor_alltoall,
  neighbor_alltoallv,
  neighbor_alltoallw,
  composite,  // several collectives in a row, for a higher layer
};

enum class Form : std::uint8_t {
  blocking,
  nonblocking,
  persistent,
  internal,  // a blocking step of another call, such as MPI_Comm_split
};

struct alignas(8) Signature {
  Kind kind{};
  Form form{};
  int root = kUndefined;  // or a rank, kRoot or kProcNull

  // Such as "MPI_Ibcast".
  std::string function() const;
  // Such as "MPI_Ibcast with root 2".
  std::string describe() const;
  // Whether two ranks may make these calls at the same point.
  bool matches(const Signature& other) const;
};

struct RecordedCall {
  std::uint64_t sequence;  // how many collectives this rank had begun on the communicator before
  Signature signature;
  const char* function;  // the user's call, such as "MPI_Comm_split"; null if there was none
};

// The communicator's latest few collectives at this rank, oldest first.
std::vector<RecordedCall> recent_calls(const Comm& comm);
std::uint64_t calls_begun(const Comm& comm);

// A message's tag holds its call's signature and sequence number, but only the low bits of that and of the root.
struct Tag {
  static constexpr int kSequenceBits = 18;
  static constexpr std::uint64_t kEra = 1 << kSequenceBits;
  static constexpr int kRootBits = 5;
  static constexpr int kFormBits = 2;
  static constexpr int kKindBits = 5;
  // Marks what an intercommunicator's call sends within one group, whose communicator has its own sequence numbers.
  static constexpr int kBorrowed = 1 << (kSequenceBits + kRootBits + kFormBits + kKindBits);

  static constexpr int of(Kind kind, Form form, int root, std::uint64_t sequence) {
    const int call = static_cast<int>(kind) << kFormBits | static_cast<int>(form);
    const int rooted = call << kRootBits | (root & ((1 << kRootBits) - 1));
    return rooted << kSequenceBits | static_cast<int>(sequence % kEra);
  }
};

// The call that sent a message of collective traffic, without its root.
Signature signature_in_tag(int tag);

}  // namespace tutti::coll
