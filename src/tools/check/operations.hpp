// Finds the operation that a call, a request or a transfer belongs to.
#pragma once

#include "tools/check/operation.hpp"

namespace tutti::tools::check {

// Starts the record of the call that this thread is making.
Operation& begin_operation();
void on_probed_receive(Operation& operation, const void* message);
// That call has given the program this request.
void attach_request(const Request& request);

void on_start(const Request& request);
void on_cancel(const Request& request);
void on_partition_ready(const Request& request, int partition);
// Before `release_buffers` or `detach_request`, if the program has found the request complete.
void on_completion(const Request& request);
void release_buffers(const Request& request);
void detach_request(const Request& request);

// For the watch.
void begin_call(CallSite site, os::Nanoseconds begin);
void end_operation(CallSite site, os::Nanoseconds begin);
void follow_transfer(const engine::Event& event);

}  // namespace tutti::tools::check
