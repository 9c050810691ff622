// Objects, requests and messages.
#include "api/inspect.hpp"

#include "io/file.hpp"
#include "p2p/message.hpp"
#include "p2p/partitioned.hpp"
#include "tools/check/claims.hpp"
#include "tools/check/collectives.hpp"
#include "tools/check/leaks.hpp"
#include "tools/check/operations.hpp"
#include "tools/check/windows.hpp"
#include "tools/profile/recorder.hpp"
#include "tools/replay/choices.hpp"
#include "tools/tools.hpp"

namespace tutti::api::inspect {
namespace {

namespace check = tools::check;

template <class T>
void note_object(const T* object, std::string_view noun) {
  if (object && index_of(*object) >= HandleTable::kPredefined) check::note_made(object, noun);
}

void forget(const Comm& comm) {
  check::forget_collectives(comm);
  tools::replay::forget(comm);
}

void forget(const Request& request) {
  check::note_freed(&request);
  check::detach_request(request);
}

void begin_partitioned(const check::Data& partition, int partitions, int peer, bool sends) {
  if (!check::is_following_buffers) return;
  if (check::is_checking && partitions == 0) {
    check::report_error(check::Origin::of(check::current_site()), {}, "a partitioned request has no partitions",
                        "Pass at least one. It may be empty.");
  }
  check::Operation& operation = check::begin_operation();
  if (peer != kProcNull)
    operation.set_partitioned({partition.base, partitions * partition.count, partition.type}, partition.count, sends);
}

}  // namespace

void made(Comm* comm) { note_object(comm, "communicator"); }
void made(Datatype* type) { note_object(type, "datatype"); }
void made(File* file) { note_object(file, "file"); }
void made(Group* group) { note_object(group, "group"); }
void made(Info* info) { note_object(info, "info object"); }
void made(Op* op) { note_object(op, "operation"); }
void made(Win* win) {
  note_object(win, "window");
  if (win) check::open_window(*win);
}

void made(Request* request) {
  if (!request || request->is_predefined()) return;
  check::note_made(request, request->persistent ? "persistent request" : "request");
  check::attach_request(*request);
  tools::record_request(*request);
}

void freeing(const void* object) { check::note_freed(object); }

void freeing(Comm* comm) {
  check::note_freed(comm);
  forget(*comm);
}

void freeing(Win* win) {
  check::note_freed(win);
  check::close_window(*win);
}

void freeing(File* file) {
  check::note_freed(file);
  forget(file->comm());
}

void starting(Request& request) { check::on_start(request); }

void cancelling(Request& request) { check::on_cancel(request); }

void completed(Request& request) {
  tools::record_completion(request);
  if (!check::is_following_buffers) return;
  check::on_completion(request);
  request.persistent ? check::release_buffers(request) : forget(request);
}

void abandoning(Request& request) {
  if (check::is_checking && request.active && dynamic_cast<const p2p::Partitioned*>(&request)) {
    check::report_error(check::Origin::of(check::current_site()), {}, "an active partitioned request is freed",
                        "Complete it first, with a wait or a test.");
  }
  forget(request);
}

void send(const void* buf, Count count, Datatype& type, int dest, int /*tag*/, Comm& /*comm*/) {
  if (!check::is_following_buffers) return;
  check::Operation& operation = check::begin_operation();
  if (dest != kProcNull) operation.set_sent({buf, count, &type});
}

void recv(void* buf, Count count, Datatype& type, int source, int /*tag*/, Comm& /*comm*/) {
  if (source == kAnySource) tools::replay::linger();
  if (!check::is_following_buffers) return;
  check::Operation& operation = check::begin_operation();
  if (source != kProcNull) operation.set_received({buf, count, &type});
}

void mrecv(void* buf, Count count, Datatype& type, Message* message) {
  if (!check::is_following_buffers) return;
  check::Operation& operation = check::begin_operation();
  if (!message->early) return;
  operation.set_received({buf, count, &type});
  check::on_probed_receive(operation, message->early);
}

void sendrecv(const void* sendbuf, Count sendcount, Datatype& sendtype, int dest, int /*sendtag*/, void* recvbuf,
              Count recvcount, Datatype& recvtype, int source, int /*recvtag*/, Comm& /*comm*/) {
  if (!check::is_following_buffers) return;
  check::Operation& operation = check::begin_operation();
  if (dest != kProcNull) operation.set_sent({sendbuf, sendcount, &sendtype});
  if (source != kProcNull) operation.set_received({recvbuf, recvcount, &recvtype});
}

void sendrecv_replace(void* buf, Count count, Datatype& type, int dest, int sendtag, int source, int recvtag,
                      Comm& comm) {
  sendrecv(buf, count, type, dest, sendtag, buf, count, type, source, recvtag, comm);
}

void psend_init(const void* buf, int partitions, Count count, Datatype& type, int dest, int /*tag*/, Comm& /*comm*/) {
  begin_partitioned({buf, count, &type}, partitions, dest, true);
}

void precv_init(void* buf, int partitions, Count count, Datatype& type, int source, int /*tag*/, Comm& /*comm*/) {
  begin_partitioned({buf, count, &type}, partitions, source, false);
}

void pready(int partition, Request& request) { check::on_partition_ready(request, partition); }

void pready_range(int low, int high, Request& request) {
  const auto* send = dynamic_cast<const p2p::Partitioned*>(&request);
  for (int partition = std::max(low, 0); send && partition <= high && partition < send->partitions(); ++partition)
    pready(partition, request);
}

void pready_list(std::span<const int> partitions, Request& request) {
  for (const int partition : partitions) pready(partition, request);
}

void partition_arrived(Request& request) { check::release_buffers(request); }

void file_access(File& file, const void* buf, Count count, Datatype& type, bool reads, bool is_collective) {
  if (is_collective) barrier(file.comm());
  if (!check::is_following_buffers) return;
  const check::Data data{buf, count, &type};
  check::begin_operation().add_access(data, reads);
  const std::shared_ptr<const io::View> view = file.view();
  const Datatype& etype = view->etype();
  if (!check::is_checking || !data.is_valid() || etype.size() == 0) return;
  const check::TypeSignature in_memory = check::TypeSignature::of(data);
  const check::TypeSignature in_file =
      check::TypeSignature::of({nullptr, (in_memory.bytes + etype.size() - 1) / etype.size(), &etype});
  if (in_file.nature == check::TypeSignature::Nature::bytes) return;  // such a view takes any type
  const check::Origin here = check::Origin::of(check::current_site());
  check::compare_signatures(here, reads ? in_memory : in_file, here, reads ? in_file : in_memory, std::nullopt);
}

}  // namespace tutti::api::inspect
