#include "api/p2p.hpp"

#include "api/routes.hpp"
#include "api/steered.hpp"
#include "engine/wait.hpp"
#include "object/comm_details.hpp"
#include "p2p/buffered.hpp"
#include "p2p/message.hpp"

namespace tutti::api {
namespace {

using p2p::Mode;

void await_message(const p2p::Route& from, Message** claimed, Status* status) {
  const Status found = steered::is_on() ? steered::probe(from, claimed, steered::Form::waits).value_or(Status{})
                                        : p2p::probe(from, claimed);
  if (status) *status = found;
}

bool look_for_message(const p2p::Route& from, Message** claimed, Status* status) {
  const bool is_steered = steered::is_on();
  auto found = is_steered ? steered::probe(from, claimed, steered::Form::looks) : p2p::peek(from, claimed);
  if (!found && !is_steered &&
      engine::progress_politely({.need = {Need::Kind::message, &from.comm, from.rank, from.tag}}))
    found = p2p::peek(from, claimed);
  if (found && status) *status = *found;
  return found.has_value();
}

}  // namespace

void fail_rank(const char* argument, int rank, const Comm& comm) {
  fail(ErrorClass::rank, "The {} is {}, but the ranks of {} go from 0 to {}.", argument, rank, describe(comm),
       comm.peers->size() - 1);
}

void fail_tag(int tag) { fail(ErrorClass::tag, "The tag is {}. Use one from 0 to {}.", tag, kMaxTag); }

void send(const void* buf, Count count, Datatype& datatype, int dest, int tag, Comm& comm) {
  p2p::send(destination(comm, dest, tag), buffer_on(comm, buf, count, datatype));
}

void ssend(const void* buf, Count count, Datatype& datatype, int dest, int tag, Comm& comm) {
  p2p::send(destination(comm, dest, tag), buffer_on(comm, buf, count, datatype), Mode::synchronous);
}

void bsend(const void* buf, Count count, Datatype& datatype, int dest, int tag, Comm& comm) {
  p2p::bsend(destination(comm, dest, tag), buffer_on(comm, buf, count, datatype));
}

void rsend(const void* buf, Count count, Datatype& datatype, int dest, int tag, Comm& comm) {
  send(buf, count, datatype, dest, tag, comm);
}

void recv(void* buf, Count count, Datatype& datatype, int source, int tag, Comm& comm, Status* status) {
  p2p::recv(origin(comm, source, tag), buffer_on(comm, buf, count, datatype), status);
}

void isend(const void* buf, Count count, Datatype& datatype, int dest, int tag, Comm& comm, Request*& request) {
  request = &p2p::isend(destination(comm, dest, tag), buffer_on(comm, buf, count, datatype));
}

void issend(const void* buf, Count count, Datatype& datatype, int dest, int tag, Comm& comm, Request*& request) {
  request = &p2p::isend(destination(comm, dest, tag), buffer_on(comm, buf, count, datatype), Mode::synchronous);
}

void ibsend(const void* buf, Count count, Datatype& datatype, int dest, int tag, Comm& comm, Request*& request) {
  bsend(buf, count, datatype, dest, tag, comm);
  request = &finished_request();
}

void irsend(const void* buf, Count count, Datatype& datatype, int dest, int tag, Comm& comm, Request*& request) {
  isend(buf, count, datatype, dest, tag, comm, request);
}

void irecv(void* buf, Count count, Datatype& datatype, int source, int tag, Comm& comm, Request*& request) {
  request = &p2p::irecv(origin(comm, source, tag), buffer_on(comm, buf, count, datatype));
}

void send_init(const void* buf, Count count, Datatype& datatype, int dest, int tag, Comm& comm, Request*& request) {
  request = &p2p::persistent_send(destination(comm, dest, tag), buffer_on(comm, buf, count, datatype), Mode::standard);
}

void ssend_init(const void* buf, Count count, Datatype& datatype, int dest, int tag, Comm& comm, Request*& request) {
  request =
      &p2p::persistent_send(destination(comm, dest, tag), buffer_on(comm, buf, count, datatype), Mode::synchronous);
}

void bsend_init(const void* buf, Count count, Datatype& datatype, int dest, int tag, Comm& comm, Request*& request) {
  request = &p2p::persistent_bsend(destination(comm, dest, tag), buffer_on(comm, buf, count, datatype));
}

void rsend_init(const void* buf, Count count, Datatype& datatype, int dest, int tag, Comm& comm, Request*& request) {
  send_init(buf, count, datatype, dest, tag, comm, request);
}

void recv_init(void* buf, Count count, Datatype& datatype, int source, int tag, Comm& comm, Request*& request) {
  request = &p2p::persistent_receive(origin(comm, source, tag), buffer_on(comm, buf, count, datatype));
}

void sendrecv(const void* sendbuf, Count sendcount, Datatype& sendtype, int dest, int sendtag, void* recvbuf,
              Count recvcount, Datatype& recvtype, int source, int recvtag, Comm& comm, Status* status) {
  p2p::sendrecv(destination(comm, dest, sendtag), buffer_on(comm, sendbuf, sendcount, sendtype),
                origin(comm, source, recvtag), buffer_on(comm, recvbuf, recvcount, recvtype), status);
}

void isendrecv(const void* sendbuf, Count sendcount, Datatype& sendtype, int dest, int sendtag, void* recvbuf,
               Count recvcount, Datatype& recvtype, int source, int recvtag, Comm& comm, Request*& request) {
  request = &p2p::isendrecv(destination(comm, dest, sendtag), buffer_on(comm, sendbuf, sendcount, sendtype),
                            origin(comm, source, recvtag), buffer_on(comm, recvbuf, recvcount, recvtype));
}

void sendrecv_replace(void* buf, Count count, Datatype& datatype, int dest, int sendtag, int source, int recvtag,
                      Comm& comm, Status* status) {
  Request* request = nullptr;
  isendrecv_replace(buf, count, datatype, dest, sendtag, source, recvtag, comm, request);
  p2p::settle(*request, status);
}

void isendrecv_replace(void* buf, Count count, Datatype& datatype, int dest, int sendtag, int source, int recvtag,
                       Comm& comm, Request*& request) {
  const Buffer both = buffer_on(comm, buf, count, datatype);
  request = &p2p::isendrecv(destination(comm, dest, sendtag), both, origin(comm, source, recvtag), both);
}

void probe(int source, int tag, Comm& comm, Status* status) {
  await_message(origin(comm, source, tag), nullptr, status);
}

void mprobe(int source, int tag, Comm& comm, Message*& message, Status* status) {
  await_message(origin(comm, source, tag), &message, status);
}

void iprobe(int source, int tag, Comm& comm, bool& flag, Status* status) {
  flag = look_for_message(origin(comm, source, tag), nullptr, status);
}

void improbe(int source, int tag, Comm& comm, bool& flag, Message*& message, Status* status) {
  flag = look_for_message(origin(comm, source, tag), &message, status);
}

void imrecv(void* buf, Count count, Datatype& datatype, Message*& message, Request*& request) {
  if (message->comm) current_call->blamed = {ObjectKind::comm, message->comm->index()};
  const Buffer room = message->comm ? buffer_on(*message->comm, buf, count, datatype) : Buffer{};
  request = &p2p::irecv(*std::exchange(message, nullptr), room);
}

void mrecv(void* buf, Count count, Datatype& datatype, Message*& message, Status* status) {
  Request* request = nullptr;
  imrecv(buf, count, datatype, message, request);
  p2p::settle(*request, status);
}

}  // namespace tutti::api
