// Every collective as a coroutine, on intra- and intercommunicators, and the ways to run one.
//
//   Routine agree(Collective& call, Plan& plan) {
//     co_await coll::bcast(call, Buffer::of(&plan.id, sizeof plan.id), 0);
//     call.check();
//     ...
//   }
//   Request& request = coll::start(comm, {Kind::composite, Form::nonblocking},
//                                  [plan](Collective& call) { return agree(call, *plan); });
//
// A Collective takes one sequence number when it starts, and all that it awaits shares that number.
// Arguments passed by reference must outlive the routine: name them, since GCC mishandles temporaries in a co_await.
#pragma once

#include <functional>

#include "coll/arguments.hpp"
#include "coll/collective.hpp"

namespace tutti::coll {

// Not itself a coroutine. It and its captures live until the request is disposed of.
using Body = std::function<Routine(Collective&)>;

// A nonblocking or an inactive persistent request, as the signature's form says.
// One that calls none of the program's code may go on while the program is away.
Request& start(Comm& comm, Signature signature, Body body, bool runs_unattended = false);

// Blocks, and throws the call's error.
template <class MakeRoutine>
void run(Comm& comm, Signature signature, const MakeRoutine& body) {
  Collective{comm, signature}.run(body);
}

// On an intercommunicator a root is kRoot, kProcNull or a remote rank. What only the root uses is ignored elsewhere.
// To work in place, pass the rank's own block as its single buffer.
Routine barrier(Collective& call);
Routine bcast(Collective& call, Buffer data, int root);
Routine gather(Collective& call, Buffer mine, const Blocks& all, int root);
Routine gatherv(Collective& call, Buffer mine, const Blocks& all, int root);
Routine scatter(Collective& call, const Blocks& all, Buffer mine, int root);
Routine scatterv(Collective& call, const Blocks& all, Buffer mine, int root);
Routine allgather(Collective& call, Buffer mine, const Blocks& all);
// In place if `from` and `to` are one object.
Routine alltoall(Collective& call, const Blocks& from, const Blocks& to);
Routine alltoallv(Collective& call, const Blocks& from, const Blocks& to);
Routine neighbor_alltoall(Collective& call, const Blocks& from, const Blocks& to);

Routine reduce(Collective& call, const Reduction& reduction, int root);
Routine allreduce(Collective& call, const Reduction& reduction);
// `counts` has an entry for each rank of the own group, and they add up to the reduction's count.
Routine reduce_scatter(Collective& call, const Reduction& reduction, std::span<const Count> counts);
Routine scan(Collective& call, const Reduction& reduction);
Routine exscan(Collective& call, const Reduction& reduction);

}  // namespace tutti::coll
