#include "comm/link.hpp"

#include "comm/create.hpp"
#include "comm/runtime.hpp"
#include "p2p/p2p.hpp"

namespace tutti::comm {
namespace {

// The tag tells the two directions apart even when both ends are threads of one process.
p2p::Route route_from(Comm& comm, bool first) { return {comm, 0, first ? 1 : 2}; }

}  // namespace

LeaderLine::LeaderLine(PeerId other, const Label& label, bool first)
    : comm_{assemble_temporary(label.context(), make_self_group(), make_ref<Group>(other, 1, 1))}, first_{first} {}

// The other side may have given up, so no tool may make this wait for its receive.
void LeaderLine::send(Bytes record) const {
  p2p::send(route_from(*comm_, first_), Buffer::of(record), p2p::Mode::buffered);
}

void LeaderLine::post_empty() const { p2p::isend(route_from(*comm_, first_), {}, p2p::Mode::buffered).abandon(); }

bool LeaderLine::has_record() const { return p2p::peek(route_from(*comm_, !first_)).has_value(); }

Record LeaderLine::receive() const {
  const p2p::Route route = route_from(*comm_, !first_);
  Record record(p2p::probe(route).bytes);
  p2p::recv(route, Buffer::of(record));
  return record;
}

Record LeaderLine::swap(Bytes record) const {
  if (first_) send(record);
  Record theirs = receive();
  if (!first_) send(record);
  return theirs;
}

}  // namespace tutti::comm
