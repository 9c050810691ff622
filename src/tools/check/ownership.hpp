// Which memory belongs to which request. The caller keeps threads apart.
#pragma once

#include <map>
#include <vector>

#include "datatype/buffer.hpp"
#include "tools/watch.hpp"

namespace tutti::tools::check {

struct Access {
  Buffer buffer;
  bool writes;
  Ref<const Datatype> layout;  // keeps the buffer's
};

// The memory that pending requests use in one way: to read it, or to write it.
class OwnedMemory {
 public:
  struct Stretch {
    Count end;
    CallSite owner;
  };
  using Stretches = std::multimap<Count, Stretch>;  // by start
  using Lease = Stretches::iterator;

  void add(const Buffer& buffer, CallSite owner, std::vector<Lease>& leases);
  void remove(Lease lease);
  // Null if no byte of the buffer is owned.
  const CallSite* find_owner(const Buffer& buffer) const;

 private:
  // By the power of two that bounds their lengths. A search must begin that far before the address that it asks about,
  // so in one map a single long stretch would make it walk over all the short ones.
  std::map<Count, Stretches> by_bound_;
};

// Of the first `bytes` of the stream, at most.
std::uint64_t checksum(const Buffer& buffer, Count bytes);

}  // namespace tutti::tools::check
