#include "api/completion.hpp"

#include <algorithm>

#include "api/inspect.hpp"
#include "api/steered.hpp"
#include "engine/generalized.hpp"
#include "engine/wait.hpp"
#include "p2p/losses.hpp"
#include "p2p/station.hpp"

namespace tutti::api {
namespace {

using Requests = std::span<Request* const>;

bool has_outcome(const Request& request) { return request.is_done() || p2p::is_interrupted(request); }
bool is_pending(const Request* request) {
  return request && !request->is_done() && request->active && !p2p::is_interrupted(*request);
}
bool is_finished(const Request* request) { return is_active(request) && has_outcome(*request); }

bool is_plain_success(const Request* request) {
  return request && request->is_transfer && !request->persistent && request->is_done() &&
         request->status.error == ErrorClass::success && !request->companion && !inspect::is_on();
}

// Reads the outcomes of one call's requests, and fails with the first error among them.
class Outcomes {
 public:
  // Leaves the request as it is. True if it is active and done.
  bool read(Request* request, Status* status) {
    if (!is_active(request)) {
      if (status) *status = {};
      return false;
    }
    if (!request->is_done()) [[unlikely]] {
      note_interruption(*request, status);
      return false;
    }
    request->conclude();
    if (request->companion) [[unlikely]]
      request->companion->after_completion();
    if (inspect::is_on()) [[unlikely]]
      inspect::completed(*request);
    if (status) *status = request->status;
    if (request->status.error != ErrorClass::success) [[unlikely]]
      note_failure(*request);
    return true;
  }

  // Also makes the request inactive, or frees it.
  [[gnu::always_inline]] void take(Request*& request, Status* status) {
    if (request == &finished_request()) {
      request = nullptr;
      if (status) *status = {};
    } else if (is_plain_success(request)) [[likely]] {
      if (status) *status = request->status;
      p2p::recycle(static_cast<p2p::Transfer&>(*std::exchange(request, nullptr)));
    } else {
      take_slowly(request, status);
    }
  }

  void raise_alone() const {
    if (first_) [[unlikely]]
      throw Error{*first_};
  }

  [[gnu::noinline]] void raise_in_statuses() const {
    if (first_) [[unlikely]]
      throw Error{ErrorClass::in_status, first_->detail};
  }

 private:
  [[gnu::noinline]] void take_slowly(Request*& request, Status* status) {
    if (!read(request, status)) return;
    if (request->persistent) {
      request->active = false;
      return;
    }
    try {
      std::exchange(request, nullptr)->dispose();
    } catch (const Error& error) {  // from a generalized request's free function
      if (status) status->error = error.kind;
      if (!first_) first_ = error;
    }
  }

  [[gnu::cold]] void note_failure(const Request& request) {
    note(request, {request.status.error, request.explain_error()});
  }

  [[gnu::cold]] void note_interruption(const Request& request, Status* status) {
    if (status) *status = {.error = ErrorClass::proc_failed_pending};
    note(request, {ErrorClass::proc_failed_pending,
                   "A process that could have sent the message has been lost. The receive is still pending: call "
                   "MPIX_Comm_ack_failed, and wait again."});
  }

  void note(const Request& request, Error error) {
    if (first_) return;
    first_ = std::move(error);
    current_call->blamed = request.error_owner();
  }

  std::optional<Error> first_;
};

Status* status_at(std::span<Status> statuses, std::size_t index) {
  return statuses.empty() ? nullptr : &statuses[index];
}

// The Request_get_status calls pass constant requests, and the others take theirs.
void collect(Outcomes& outcomes, Request* const& request, Status* status) { outcomes.read(request, status); }
void collect(Outcomes& outcomes, Request*& request, Status* status) { outcomes.take(request, status); }

template <class Slot>
void collect_one(Slot& request, Status* status) {
  Outcomes outcomes;
  collect(outcomes, request, status);
  outcomes.raise_alone();
}

template <class Slot>
[[gnu::flatten]] void collect_all(std::span<Slot> requests, std::span<Status> statuses) {
  Outcomes outcomes;
  for (std::size_t i = 0; i < requests.size(); ++i) collect(outcomes, requests[i], status_at(statuses, i));
  outcomes.raise_in_statuses();
}

template <class Slot>
void collect_any(std::span<Slot> requests, int& index, Status* status) {
  const auto found = std::find_if(requests.begin(), requests.end(), is_finished);
  if (found == requests.end()) {
    if (status) *status = {};
    return;
  }
  index = static_cast<int>(found - requests.begin());
  collect_one(*found, status);
}

template <class Slot>
void collect_some(std::span<Slot> requests, int& count, std::span<int> indices, std::span<Status> statuses) {
  count = std::any_of(requests.begin(), requests.end(), is_active) ? 0 : kUndefined;
  Outcomes outcomes;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!is_finished(requests[i])) continue;
    indices[count] = static_cast<int>(i);
    collect(outcomes, requests[i], status_at(statuses, count++));
  }
  outcomes.raise_in_statuses();
}

// False if it has none to give, though some are active.
template <class Slot>
[[gnu::noinline]] bool steer_any(std::span<Slot> requests, int& index, Status* status, steered::Form form) {
  const std::vector<int> picks = steered::pick(requests, form, false);
  if (status) *status = {};
  if (picks.empty()) return std::none_of(requests.begin(), requests.end(), is_active);
  index = picks[0];
  collect_one(requests[index], status);
  return true;
}

template <class Slot>
[[gnu::noinline]] void steer_some(std::span<Slot> requests, int& count, std::span<int> indices,
                                  std::span<Status> statuses, steered::Form form) {
  count = std::any_of(requests.begin(), requests.end(), is_active) ? 0 : kUndefined;
  Outcomes outcomes;
  for (const int index : steered::pick(requests, form, true)) {
    indices[count] = index;
    collect(outcomes, requests[index], status_at(statuses, count++));
  }
  outcomes.raise_in_statuses();
}

bool all_are_ready(Requests requests) { return std::none_of(requests.begin(), requests.end(), is_pending); }

// Also true if none is active.
bool any_is_ready(Requests requests) {
  bool any_pending = false;
  for (const Request* request : requests) {
    if (!is_active(request)) continue;
    if (has_outcome(*request)) return true;
    any_pending = true;
  }
  return !any_pending;
}

template <bool (*kIsReady)(Requests)>
[[gnu::flatten]] bool poll_for(Requests requests) {
  engine::flush_held_frames();
  if (kIsReady(requests)) return true;
  engine::progress_politely({.requests = requests, .any = kIsReady == any_is_ready});
  return kIsReady(requests);  // even after an empty poll, as the library's own threads may have done the work
}

[[gnu::noinline]] bool steer_all(Requests requests, steered::Form form) {
  return requests.empty() || steered::test([&] { return all_are_ready(requests); }, requests, form);
}

bool poll_for_all(Requests requests, steered::Form form) {
  if (steered::is_on()) [[unlikely]]
    return steer_all(requests, form);
  return poll_for<all_are_ready>(requests);
}

template <class Slot>
bool poll_any(std::span<Slot> requests, int& index, Status* status, steered::Form form) {
  index = kUndefined;
  if (steered::is_on()) [[unlikely]]
    return steer_any(requests, index, status, form);
  const bool is_ready = poll_for<any_is_ready>(requests);
  if (is_ready) collect_any(requests, index, status);
  return is_ready;
}

template <class Slot>
void poll_some(std::span<Slot> requests, int& count, std::span<int> indices, std::span<Status> statuses,
               steered::Form form) {
  if (steered::is_on()) [[unlikely]]
    return steer_some(requests, count, indices, statuses, form);
  // Always, so that one busy sender cannot starve the others.
  engine::progress_politely({.requests = requests, .any = true});
  collect_some(requests, count, indices, statuses);
}

[[gnu::flatten]] void wait_for_all(Requests requests) {
  engine::flush_held_frames();
  auto unseen = requests.begin();
  const auto all_ready = [&] {
    unseen = std::find_if(unseen, requests.end(), [](const Request* request) { return is_pending(request); });
    return unseen == requests.end();
  };
  engine::wait_until(all_ready, {.requests = requests});
}

void wait_for_any(Requests requests) {
  engine::flush_held_frames();
  engine::wait_until([&] { return any_is_ready(requests); }, {.requests = requests, .any = true});
}

}  // namespace

void wait(Request*& request, Status* status) {
  wait_for_all({&request, 1});
  collect_one(request, status);
}

void waitall(std::span<Request*> array_of_requests, std::span<Status> array_of_statuses) {
  wait_for_all(array_of_requests);
  collect_all(array_of_requests, array_of_statuses);
}

void waitany(std::span<Request*> array_of_requests, int& index, Status* status) {
  index = kUndefined;
  if (steered::is_on()) [[unlikely]]
    return static_cast<void>(steer_any(array_of_requests, index, status, steered::Form::waits));
  wait_for_any(array_of_requests);
  collect_any(array_of_requests, index, status);
}

void waitsome(std::span<Request*> array_of_requests, int& outcount, std::span<int> array_of_indices,
              std::span<Status> array_of_statuses) {
  if (steered::is_on()) [[unlikely]]
    return steer_some(array_of_requests, outcount, array_of_indices, array_of_statuses, steered::Form::waits);
  wait_for_any(array_of_requests);
  collect_some(array_of_requests, outcount, array_of_indices, array_of_statuses);
}

void test(Request*& request, bool& flag, Status* status) {
  flag = poll_for_all({&request, 1}, steered::Form::tests);
  if (flag) collect_one(request, status);
}

void testall(std::span<Request*> array_of_requests, bool& flag, std::span<Status> array_of_statuses) {
  flag = poll_for_all(array_of_requests, steered::Form::tests);
  if (flag) collect_all(array_of_requests, array_of_statuses);
}

void testany(std::span<Request*> array_of_requests, int& index, bool& flag, Status* status) {
  flag = poll_any(array_of_requests, index, status, steered::Form::tests);
}

void testsome(std::span<Request*> array_of_requests, int& outcount, std::span<int> array_of_indices,
              std::span<Status> array_of_statuses) {
  poll_some(array_of_requests, outcount, array_of_indices, array_of_statuses, steered::Form::tests);
}

void request_get_status(Request* request, bool& flag, Status* status) {
  flag = poll_for_all({&request, 1}, steered::Form::looks);
  if (flag) collect_one(std::as_const(request), status);
}

void request_get_status_all(Requests array_of_requests, bool& flag, std::span<Status> array_of_statuses) {
  flag = poll_for_all(array_of_requests, steered::Form::looks);
  if (flag) collect_all(array_of_requests, array_of_statuses);
}

void request_get_status_any(Requests array_of_requests, int& index, bool& flag, Status* status) {
  flag = poll_any(array_of_requests, index, status, steered::Form::looks);
}

void request_get_status_some(Requests array_of_requests, int& outcount, std::span<int> array_of_indices,
                             std::span<Status> array_of_statuses) {
  poll_some(array_of_requests, outcount, array_of_indices, array_of_statuses, steered::Form::looks);
}

void start(Request*& request) {
  if (!request) fail(ErrorClass::request, "The request is MPI_REQUEST_NULL.");
  current_call->blamed = request->error_owner();
  if (!request->persistent) fail(ErrorClass::request, "The request is not persistent. Make it with an _init call.");
  if (request->active)
    fail(ErrorClass::request, "The request is active already. Wait for it before starting it again.");
  if (inspect::is_on()) [[unlikely]]
    inspect::starting(*request);
  request->restart();
}

void startall(std::span<Request*> array_of_requests) {
  for (Request*& request : array_of_requests) start(request);
}

void cancel(Request*& request) {
  current_call->blamed = request->error_owner();
  if (!request->active) return;
  if (inspect::is_on()) inspect::cancelling(*request);
  steered::is_on() ? steered::cancel(*request) : request->cancel();
  // Recalling a send to this very process can take two polls, and mpi4py expects the outcome at the next test.
  engine::progress();
}

void request_free(Request*& request) {
  if (inspect::is_on()) inspect::abandoning(*request);
  std::exchange(request, nullptr)->abandon();
}

void grequest_start(QueryRequest query_fn, FreeRequest free_fn, CancelRequest cancel_fn, Request*& request) {
  request = new GeneralizedRequest{std::move(query_fn), std::move(free_fn), std::move(cancel_fn)};
}

void grequest_complete(Request& request) {
  auto* generalized = dynamic_cast<GeneralizedRequest*>(&request);
  if (!generalized) fail(ErrorClass::request, "The request does not come from MPI_Grequest_start.");
  generalized->complete();
}

}  // namespace tutti::api
