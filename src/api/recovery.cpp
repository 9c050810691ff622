#include "api/recovery.hpp"

#include <climits>

#include "comm/recovery.hpp"
#include "engine/wait.hpp"
#include "object/group_algebra.hpp"
#include "p2p/losses.hpp"
#include "p2p/p2p.hpp"

namespace tutti::api {

void comm_revoke(Comm& comm) { comm::revoke(comm); }

void comm_is_revoked(Comm& comm, bool& flag) {
  engine::progress_politely();
  flag = comm.revoked;
}

void comm_shrink(Comm& comm, Comm*& newcomm) {
  Ref<Comm> survivors;
  p2p::settle(comm::start_shrinking(comm, survivors));
  newcomm = survivors.leak();
}

void comm_ishrink(Comm& comm, Comm*& newcomm, Request*& request) {
  Ref<Comm> survivors;
  request = &comm::start_shrinking(comm, survivors);
  newcomm = survivors.leak();
}

void comm_agree(Comm& comm, int& flag) { p2p::settle(comm::start_agreement(comm, flag)); }

void comm_iagree(Comm& comm, int& flag, Request*& request) { request = &comm::start_agreement(comm, flag); }

void comm_failure_ack(Comm& comm) { p2p::acknowledge_losses(comm, INT_MAX); }

void comm_failure_get_acked(Comm& comm, Group*& failedgrp) {
  failedgrp = derive_group(*comm.group, p2p::acknowledged_losses(comm)).leak();
}

void comm_get_failed(Comm& comm, Group*& failedgrp) {
  failedgrp = derive_group(*comm.group, engine::losses_in(comm)).leak();
}

void comm_ack_failed(Comm& comm, int num_to_ack, int& num_acked) {
  non_negative(num_to_ack, "num_to_ack", ErrorClass::arg);
  num_acked = p2p::acknowledge_losses(comm, num_to_ack);
}

}  // namespace tutti::api
