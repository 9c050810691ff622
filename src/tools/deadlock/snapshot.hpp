// What a stalled rank says about itself. Every rank here is a rank of the job, not of a communicator.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/rank_set.hpp"
#include "base/types.hpp"
#include "os/source_lines.hpp"

namespace tutti::tools {

// One thing that a wait needs.
struct Want {
  enum class Kind : std::uint8_t { message, receiver, collective, lock, outside };

  Kind kind = Kind::outside;
  std::uint64_t context = 0;
  std::string comm;
  int peer = kAnySource;  // for a lock, its rank
  int tag = kAnyTag;
  bool exclusive = false;
  std::uint64_t collectives_begun = 0;  // on the communicator
  RankSet givers;                       // any one of these could provide it; empty if something beyond the job could

  static auto fields(auto& self) {
    return std::tie(self.kind, self.context, self.comm, self.peer, self.tag, self.exclusive, self.collectives_begun,
                    self.givers);
  }
};

// Of one thread.
struct Wait {
  std::string call;
  os::CodePlace place;
  bool any = false;  // one of the wants is enough
  std::vector<Want> wants;
  std::int64_t seconds = 0;
  bool is_polled = false;

  static auto fields(auto& self) {
    return std::tie(self.call, self.place, self.any, self.wants, self.seconds, self.is_polled);
  }
};

// The messages exchanged with one peer so far.
struct Tally {
  std::int64_t peer;
  Count sent;
  Count received;
  friend bool operator==(const Tally&, const Tally&) = default;
};

// A message that has arrived and that no receive has matched.
struct Unreceived {
  std::uint64_t context;
  int source;
  int tag;
};

struct HeldLock {
  std::uint64_t context;
  int rank;  // kAnySource for all
  int is_exclusive;
};

struct CollectiveCount {
  std::uint64_t context;
  std::uint64_t begun;
};

struct PastCollective {
  std::uint64_t context = 0;
  int leader = 0;  // tells apart communicators with no common member, which may have one context
  std::string comm;
  std::uint64_t sequence = 0;
  std::uint64_t signature = 0;  // equal on ranks whose calls match
  std::string call;             // such as "MPI_Bcast with root 2"

  static auto fields(auto& self) {
    return std::tie(self.context, self.leader, self.comm, self.sequence, self.signature, self.call);
  }
};

struct Snapshot {
  // What could end the waits, besides that which they want.
  enum class Escape : std::uint8_t {
    none,
    any_rank,  // by a revoke, or by feeding a nonblocking collective that this rank passes on
    own_code,  // another thread, or the loop around a test
    anything,
  };

  int rank = 0;
  std::uint64_t version = 0;   // the same for as long as nothing happens in the rank
  std::uint64_t round = 0;     // of the request that this answers, if any
  bool overdue = false;        // has waited for TUTTI_STALL_REPORT
  bool is_idle = false;        // the process has computed nothing for some seconds
  bool is_finalizing = false;  // so it will begin nothing more
  bool may_be_revoked = false;
  Escape escape = Escape::none;
  std::vector<Wait> waits;
  std::vector<Tally> exchanges;  // by ascending peer
  std::vector<Unreceived> unreceived;
  std::vector<HeldLock> locks;
  std::vector<PastCollective> collectives;
  std::vector<CollectiveCount> final_counts;  // of all its communicators, if it is finalizing

  static auto fields(auto& self) {
    return std::tie(self.rank, self.version, self.round, self.overdue, self.is_idle, self.is_finalizing,
                    self.may_be_revoked, self.escape, self.waits, self.exchanges, self.unreceived, self.locks,
                    self.collectives, self.final_counts);
  }
};

// By rank.
using Snapshots = std::map<int, Snapshot>;

}  // namespace tutti::tools
