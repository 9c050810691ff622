// Which memory belongs to which request. The caller keeps threads apart.
#pragma once

#include <vector>

#include "datatype/buffer.hpp"
#include "tools/check/stretches.hpp"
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
  using Lease = StretchIndex<CallSite>::Entry;

  void add(const Buffer& buffer, CallSite owner, std::vector<Lease>& leases);
  void remove(Lease lease) { owners_.remove(lease); }
  // Null if no byte of the buffer is owned.
  const CallSite* find_owner(const Buffer& buffer);

 private:
  StretchIndex<CallSite> owners_;
};

// Of the first `bytes` of the stream, at most.
std::uint64_t checksum(const Buffer& buffer, Count bytes);

}  // namespace tutti::tools::check
