#include "tools/check/operations.hpp"

#include <algorithm>
#include <memory>
#include <unordered_map>

#include "base/immortal.hpp"
#include "tools/check/claims.hpp"
#include "tools/check/clock.hpp"
#include "tools/check/marks.hpp"
#include "tools/check/pending_collectives.hpp"

namespace tutti::tools::check {
namespace {

using SharedOperation = std::shared_ptr<Operation>;
using OperationsByRequest = std::unordered_map<const Request*, SharedOperation>;

// Under operations_mutex.
Immortal<OperationsByRequest> of_programs_requests;
Immortal<OperationsByRequest> of_receives;  // the library's transfers, from posted to complete

// Of the call that this thread is making. A plain pointer, since programs call MPI after thread-locals are destroyed.
constinit thread_local SharedOperation* of_this_call = nullptr;

void set_operation_of_call(SharedOperation operation) {
  if (of_this_call && !(*of_this_call)->outlasts_call) learn((*of_this_call)->senders);
  delete std::exchange(of_this_call, operation ? new SharedOperation{std::move(operation)} : nullptr);
}

SharedOperation find_operation(const OperationsByRequest& operations, const Request* request) {
  const auto found = operations.find(request);
  return found == operations.end() ? nullptr : found->second;
}

SharedOperation operation_of(const Request& request) {
  const std::lock_guard hold{operations_mutex};
  return find_operation(*of_programs_requests, &request);
}

void release(Operation& operation) {
  unwatch_collective(operation);
  learn(std::exchange(operation.senders, {}));
  operation.release();
}

// Whether the call may wait for another rank, or show what one has done, with no clock to say so.
bool is_blind(std::string_view call) {
  constexpr std::array kStarts{"MPI_Ssend",         "MPI_Issend",       "MPI_Probe",
                               "MPI_Iprobe",        "MPI_Parrived",     "MPI_Neighbor_",
                               "MPI_Win_sync",      "MPI_File_",        "MPI_Comm_dup",
                               "MPI_Comm_split",    "MPI_Comm_create",  "MPI_Comm_spawn",
                               "MPI_Comm_accept",   "MPI_Comm_connect", "MPI_Comm_disconnect",
                               "MPI_Comm_join",     "MPI_Intercomm_",   "MPI_Cart_create",
                               "MPI_Cart_sub",      "MPI_Graph_create", "MPI_Dist_graph_create",
                               "MPI_Lookup_name",   "MPIX_Comm_",       "shmem_team_split_",
                               "shmem_signal_fetch"};
  return std::ranges::any_of(kStarts, [&](const char* start) { return call.starts_with(start); });
}

void on_posted(const engine::Event& event) {
  const SharedOperation operation = of_this_call ? *of_this_call : nullptr;
  if (!event.is_send) {
    if (operation) (*of_receives)[event.request] = operation;
    return;
  }
  if (operation) operation->posted_send = event;
  if (!is_checking) return;
  const CallSite site = operation ? operation->site : current_call ? current_site() : CallSite{"a call"};
  send_claim(event, site, operation ? operation->sent : Data{});
}

void on_matched(const engine::Event& event) {
  const SharedOperation operation = find_operation(*of_receives, event.request);
  if (operation) operation->set_landing(true);
  const Clock sender =
      check_message(event, operation ? operation->site : CallSite{}, operation ? operation->received : Data{});
  operation && !operation->is_partitioned ? operation->senders.join(sender) : learn(sender);
}

}  // namespace

Operation& begin_operation() {
  set_operation_of_call(std::make_shared<Operation>(current_site()));
  return **of_this_call;
}

void on_probed_receive(Operation& operation, const void* message) {
  operation.set_landing(true);
  check_probed_message(message, operation.site, operation.received);
}

void attach_request(const Request& request) {
  // A callback may have made calls of its own.
  if (!of_this_call || (*of_this_call)->site != current_site()) return;
  const std::lock_guard hold{operations_mutex};
  (*of_programs_requests)[&request] = *of_this_call;
  (*of_this_call)->outlasts_call = true;
  if (request.persistent) return;
  (*of_this_call)->own(false);
  watch_collective(**of_this_call);
}

void on_start(const Request& request) {
  const std::lock_guard hold{operations_mutex};
  set_operation_of_call(find_operation(*of_programs_requests, &request));
  if (!of_this_call) return;
  (*of_this_call)->own(true);
  watch_collective(**of_this_call);
}

void on_cancel(const Request& request) {
  std::unique_lock hold{operations_mutex};
  const SharedOperation operation = find_operation(*of_programs_requests, &request);
  const std::optional<engine::Event> send = operation && is_checking ? operation->posted_send : std::nullopt;
  hold.unlock();
  if (send) withdraw_claims(send->peer, send->context, send->tag);
}

void on_partition_ready(const Request& request, int partition) {
  if (const SharedOperation operation = operation_of(request)) operation->own_partition(partition);
}

void on_completion(const Request& request) {
  const SharedOperation operation = operation_of(request);
  if (operation && operation->on_completion) std::exchange(operation->on_completion, {})();
  const bool is_plain = operation && (operation->is_one_sided || request.is_transfer);
  if (!request.is_predefined() && (!is_plain || is_blind(operation->site.name))) note_blind_step();
}

void release_buffers(const Request& request) {
  const std::lock_guard hold{operations_mutex};
  if (const SharedOperation operation = find_operation(*of_programs_requests, &request)) release(*operation);
}

void detach_request(const Request& request) {
  const std::lock_guard hold{operations_mutex};
  if (const auto entry = of_programs_requests->extract(&request)) release(*entry.mapped());
}

void begin_call(CallSite /*site*/, os::Nanoseconds /*begin*/) { check_pending_collectives(); }

void end_operation(CallSite site, os::Nanoseconds /*begin*/) {
  set_operation_of_call(nullptr);
  if (!is_checking) return;
  if (is_blind(site.name)) note_blind_step();
  sum_pending_collectives();
}

void follow_transfer(const engine::Event& event) {
  const bool has_landed = event.stage == engine::Stage::complete && !event.is_send;
  if (has_landed) mark_written(event.buffer.part(0, event.request->status.bytes));
  if (event.context.traffic() == Context::Traffic::collective) note_collective_traffic(event);
  const bool is_plan = event.context.traffic() == Context::Traffic::partitioned && event.tag >= 0;
  if (event.context.traffic() != Context::Traffic::user && !is_plan) return;
  const std::lock_guard hold{operations_mutex};
  if (event.stage == engine::Stage::posted) on_posted(event);
  if (event.stage == engine::Stage::matched) on_matched(event);
  if (!has_landed) return;
  if (const auto entry = of_receives->extract(event.request)) entry.mapped()->set_landing(false);
}

}  // namespace tutti::tools::check
