#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "engine/engine.hpp"
#include "object/callbacks.hpp"
#include "object/comm.hpp"
#include "object/status.hpp"

namespace tutti {

// One thing that an unfinished operation needs, for reports of who waits for whom.
struct Need {
  enum class Kind {
    message,   // from `rank`, which may be kAnySource
    receiver,  // `rank` must receive
    members,   // the communicator's other ranks must call
    outside,   // something that MPI cannot see, such as memory, a file or the user's own code
  };
  Kind kind = Kind::outside;
  const Comm* comm = nullptr;
  int rank = kAnySource;
  int tag = kAnyTag;
};

// Work that a language binding needs done around a request's operation, on the program's thread.
struct RequestCompanion {
  virtual ~RequestCompanion() = default;
  virtual void before_start() = 0;
  virtual void after_completion() = 0;  // may be called more than once for each start
};

// An operation that the program can wait for.
class Request : public Object<Request> {
 public:
  virtual ~Request() = default;

  bool is_done() const { return done_.load(std::memory_order_acquire); }

  // Set `status` first. The owner may dispose of the request at once, so do not touch it afterwards.
  void finish() {
    done_.store(true, std::memory_order_release);
    engine::wake_waiters();
  }
  void finish(ErrorClass outcome) {
    status.error = outcome;
    finish();
  }

  // A persistent request starts inactive. Each Start makes it active and not done, and then calls `start`.
  void restart() {
    active = true;
    status = {};
    done_.store(false, std::memory_order_relaxed);
    if (companion) companion->before_start();
    start();
  }

  // Fails where the operation cannot be cancelled.
  virtual void cancel();
  // Called on the program's thread when a wait or test finds the request done, before `status` is read.
  virtual void conclude() {}
  // Ends the owner's use of a request that is done or inactive.
  virtual void dispose() { free_handle(); }
  // Ends the owner's use at any time: the operation goes on, and is disposed of when done.
  virtual void abandon();

  // All of these must happen for the request to finish.
  virtual void list_needs(std::vector<Need>& needs) const { needs.emplace_back(); }
  // Whole sentences about status.error, and whose error handler hears of it.
  virtual std::string explain_error() const { return {}; }
  virtual AnyHandle error_owner() const { return {ObjectKind::comm, comm ? comm->index() : 0}; }

  Status status;
  Ref<Comm> comm;
  std::unique_ptr<RequestCompanion> companion;
  bool persistent = false;
  bool active = true;
  bool is_transfer = false;  // lets the completion calls skip their virtual calls for the commonest kind

 protected:
  Request() = default;
  explicit Request(Predefined place) : Object{place}, done_{true} {}

  virtual void start() {}
  void mark_done(bool done) { done_.store(done, std::memory_order_relaxed); }

 private:
  std::atomic<bool> done_{false};
};

inline bool is_active(const Request* request) { return request && request->active; }

// Stands for any operation that was done as soon as it was started, and has an empty status.
inline constexpr Predefined kFinishedRequest{1};
inline Request& finished_request() { return *find_object<Request>(kFinishedRequest.index); }

}  // namespace tutti
