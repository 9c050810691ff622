// MPICH's extensions by which the library polls the program's own work: requests, tasks and streams.
#include <sched.h>

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "abi/mpich/extension.hpp"
#include "base/immortal.hpp"
#include "engine/generalized.hpp"
#include "engine/lane.hpp"
#include "engine/task.hpp"
#include "engine/wait.hpp"

namespace tutti::mpich {
namespace {

// Nothing rings when the program's work can go on, so it never counts as idle, and waits do not sleep.
engine::Task::Step keep_polling() {
  sched_yield();
  return engine::Task::Step::progressed;
}

struct RequestClass {
  MPI_Grequest_query_function* query;
  MPI_Grequest_free_function* free;
  MPI_Grequest_cancel_function* cancel;
  MPIX_Grequest_poll_function* poll;
};

// It outlives its request by one poll.
class PolledRequest final : public engine::Task {
 public:
  static int start(const RequestClass& callbacks, void* state, MPI_Request* request) {
    if (!callbacks.poll) return PMPI_Grequest_start(callbacks.query, callbacks.free, callbacks.cancel, state, request);
    auto polled = std::make_unique<PolledRequest>(callbacks, state);
    if (const int code = PMPI_Grequest_start(query, free, cancel, polled.get(), request)) return code;
    polled->request_ = &abi::object_in<Request>(*request, "request");
    engine::lane(0).tasks.add(*polled.release());
    return MPI_SUCCESS;
  }

  PolledRequest(const RequestClass& callbacks, void* state) : callbacks_{callbacks}, state_{state} {}

  Step advance() override {
    if (const std::lock_guard hold{mutex_}; request_) {
      MPI_Status status;
      if (request_->is_done()) return Step::idle;
      failure_ = callbacks_.poll(state_, &status);
      if (failure_ && request_ && !request_->is_done()) static_cast<GeneralizedRequest*>(request_)->complete();
      return keep_polling();
    }
    delete this;
    return Step::finished;
  }

 private:
  static int query(void* self, MPI_Status* status) {
    const auto& polled = *static_cast<PolledRequest*>(self);
    if (polled.failure_ || !polled.callbacks_.query) return polled.failure_;
    return polled.callbacks_.query(polled.state_, status);
  }
  static int cancel(void* self, int is_complete) {
    const auto& polled = *static_cast<PolledRequest*>(self);
    return polled.callbacks_.cancel ? polled.callbacks_.cancel(polled.state_, is_complete) : MPI_SUCCESS;
  }
  static int free(void* self) {
    auto& polled = *static_cast<PolledRequest*>(self);
    const std::lock_guard hold{polled.mutex_};
    polled.request_ = nullptr;
    return polled.callbacks_.free ? polled.callbacks_.free(polled.state_) : MPI_SUCCESS;
  }

  RequestClass callbacks_;
  void* state_;
  std::recursive_mutex mutex_;
  Request* request_ = nullptr;  // until it is freed
  std::atomic<int> failure_ = MPI_SUCCESS;
};

std::atomic<int> unfinished_tasks = 0;

struct AsyncTask final : engine::Task {
  AsyncTask(MPIX_Async_poll_function* function, void* extra_state) : poll{function}, state{extra_state} {}

  Step advance() override {
    if (poll(reinterpret_cast<MPIX_Async_thing>(this)) != MPIX_ASYNC_DONE) return keep_polling();
    unfinished_tasks -= is_on_default_stream;
    delete this;
    return Step::finished;
  }

  MPIX_Async_poll_function* poll;
  void* state;
  bool is_on_default_stream = false;
};

// A stream here is only a list of tasks, which the program alone polls. Messages on it go the usual way.
struct Tables {
  std::mutex mutex;
  std::deque<RequestClass> classes;
  std::map<MPIX_Stream, std::vector<AsyncTask*>> streams;
  MPIX_Stream last_stream = MPIX_STREAM_NULL;

  std::vector<AsyncTask*>& tasks_of(MPIX_Stream stream) {
    const auto found = streams.find(stream);
    if (found == streams.end())
      fail(ErrorClass::arg, "The stream does not come from MPIX_Stream_create, or was freed.");
    return found->second;
  }
};
Immortal<Tables> tables;

int new_keyval(MPI_Comm_copy_attr_function* copy, MPI_Comm_delete_attr_function* erase) {
  int keyval = MPI_KEYVAL_INVALID;
  PMPI_Comm_create_keyval(copy, erase, &keyval, nullptr);
  return keyval;
}

int stream_keyval() {
  static const int keyval = new_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN);
  return keyval;
}

void make_finalize_wait_for_tasks() {
  const auto wait = [](MPI_Comm, int, void*, void*) {
    engine::wait_until([] { return unfinished_tasks == 0; }, {});
    return MPI_SUCCESS;
  };
  static std::once_flag once;
  int has_world = 0;
  PMPI_Initialized(&has_world);
  if (!has_world) return;
  std::call_once(once, [&] { PMPI_Comm_set_attr(MPI_COMM_SELF, new_keyval(MPI_COMM_NULL_COPY_FN, wait), nullptr); });
}

}  // namespace

extern "C" {

TUTTI_EXPORT int PMPIX_Grequest_start(MPI_Grequest_query_function* query_fn, MPI_Grequest_free_function* free_fn,
                                      MPI_Grequest_cancel_function* cancel_fn, MPIX_Grequest_poll_function* poll_fn,
                                      MPIX_Grequest_wait_function* /*wait_fn*/, void* extra_state,
                                      MPI_Request* request) {
  return TUTTI_EXTENSION([&] {
    return PolledRequest::start({query_fn, free_fn, cancel_fn, poll_fn}, extra_state, request);
  });
}

TUTTI_EXPORT int PMPIX_Grequest_class_create(MPI_Grequest_query_function* query_fn, MPI_Grequest_free_function* free_fn,
                                             MPI_Grequest_cancel_function* cancel_fn,
                                             MPIX_Grequest_poll_function* poll_fn,
                                             MPIX_Grequest_wait_function* /*wait_fn*/,
                                             MPIX_Grequest_class* greq_class) {
  return TUTTI_EXTENSION([&] {
    const std::lock_guard hold{tables->mutex};
    tables->classes.push_back({query_fn, free_fn, cancel_fn, poll_fn});
    *abi::required(greq_class, "greq_class") = static_cast<int>(tables->classes.size());
    return MPI_SUCCESS;
  });
}

TUTTI_EXPORT int PMPIX_Grequest_class_allocate(MPIX_Grequest_class greq_class, void* extra_state,
                                               MPI_Request* request) {
  return TUTTI_EXTENSION([&] {
    std::unique_lock hold{tables->mutex};
    if (greq_class < 1 || greq_class > std::ssize(tables->classes))
      fail(ErrorClass::arg, "The class does not come from MPIX_Grequest_class_create.");
    const RequestClass callbacks = tables->classes[greq_class - 1];
    hold.unlock();
    return PolledRequest::start(callbacks, extra_state, request);
  });
}

TUTTI_EXPORT int PMPIX_Request_is_complete(MPI_Request request) {
  return TUTTI_EXTENSION([&] {
    const Request* found = abi::object_or_null<Request>(request, "request");
    return int{!found || !found->active || found->is_done()};
  });
}

TUTTI_EXPORT int PMPIX_Async_start(MPIX_Async_poll_function* poll_fn, void* extra_state, MPIX_Stream stream) {
  return TUTTI_EXTENSION([&] {
    auto task = std::make_unique<AsyncTask>(abi::required(poll_fn, "poll_fn"), extra_state);
    if (stream == MPIX_STREAM_NULL) {
      make_finalize_wait_for_tasks();
      task->is_on_default_stream = true;
      ++unfinished_tasks;
      engine::lane(0).tasks.add(*task.release());
    } else {
      const std::lock_guard hold{tables->mutex};
      auto& tasks = tables->tasks_of(stream);
      tasks.push_back(task.release());
    }
    return MPI_SUCCESS;
  });
}

TUTTI_EXPORT int PMPIX_Async_spawn(MPIX_Async_thing /*thing*/, MPIX_Async_poll_function* poll_fn, void* extra_state,
                                   MPIX_Stream stream) {
  return PMPIX_Async_start(poll_fn, extra_state, stream);
}

TUTTI_EXPORT void* PMPIX_Async_get_state(MPIX_Async_thing thing) { return reinterpret_cast<AsyncTask*>(thing)->state; }

TUTTI_EXPORT int PMPIX_Stream_create(MPI_Info info, MPIX_Stream* stream) {
  return TUTTI_EXTENSION([&] {
    int length = 0;
    int has_type = 0;
    if (info != MPI_INFO_NULL) PMPI_Info_get_valuelen(info, "type", &length, &has_type);
    if (has_type) fail(ErrorClass::unsupported_operation, "MPIX_Stream_create cannot make a stream of a GPU's.");
    const std::lock_guard hold{tables->mutex};
    tables->streams[*abi::required(stream, "stream") = ++tables->last_stream];
    return MPI_SUCCESS;
  });
}

TUTTI_EXPORT int PMPIX_Stream_free(MPIX_Stream* stream) {
  return TUTTI_EXTENSION([&] {
    const std::lock_guard hold{tables->mutex};
    if (!tables->tasks_of(*abi::required(stream, "stream")).empty())
      fail(ErrorClass::arg, "The stream has unfinished tasks.");
    tables->streams.erase(std::exchange(*stream, MPIX_STREAM_NULL));
    return MPI_SUCCESS;
  });
}

TUTTI_EXPORT int PMPIX_Stream_comm_create(MPI_Comm comm, MPIX_Stream stream, MPI_Comm* newcomm) {
  if (const int code = PMPI_Comm_split(comm, 0, 0, newcomm)) return code;
  return PMPI_Comm_set_attr(*newcomm, stream_keyval(), reinterpret_cast<void*>(std::intptr_t{stream}));
}

TUTTI_EXPORT int PMPIX_Comm_get_stream(MPI_Comm comm, int idx, MPIX_Stream* stream) {
  std::intptr_t value = 0;
  int has_stream = 0;
  const int code = PMPI_Comm_get_attr(comm, stream_keyval(), &value, &has_stream);
  *stream = has_stream && idx == 0 ? static_cast<MPIX_Stream>(value) : MPIX_STREAM_NULL;
  return code;
}

TUTTI_EXPORT int PMPIX_Stream_progress(MPIX_Stream stream) {
  return TUTTI_EXTENSION([&] {
    engine::progress_politely();
    if (stream == MPIX_STREAM_NULL) return MPI_SUCCESS;
    std::unique_lock hold{tables->mutex};
    std::vector<AsyncTask*> tasks = std::exchange(tables->tasks_of(stream), {});
    hold.unlock();  // a task may start others
    std::erase_if(tasks, [](AsyncTask* task) { return task->advance() == engine::Task::Step::finished; });
    hold.lock();
    auto& listed = tables->tasks_of(stream);
    listed.insert(listed.begin(), tasks.begin(), tasks.end());
    return MPI_SUCCESS;
  });
}

// PETSc imports these, and calls them only when asked to. The header leaves them out, so that no build chooses them.
#define TUTTI_NEEDS_GPU_STREAM(name)                                                                         \
  TUTTI_EXPORT int P##name() {                                                                               \
    return TUTTI_EXTENSION([]() -> int {                                                                     \
      fail(ErrorClass::unsupported_operation, #name " needs a stream of a GPU's, which Tutti cannot make."); \
    });                                                                                                      \
  }                                                                                                          \
  TUTTI_TWIN(name)
TUTTI_NEEDS_GPU_STREAM(MPIX_Isend_enqueue);
TUTTI_NEEDS_GPU_STREAM(MPIX_Irecv_enqueue);
TUTTI_NEEDS_GPU_STREAM(MPIX_Waitall_enqueue);
TUTTI_NEEDS_GPU_STREAM(MPIX_Allreduce_enqueue);

TUTTI_TWIN(MPIX_Grequest_start);
TUTTI_TWIN(MPIX_Grequest_class_create);
TUTTI_TWIN(MPIX_Grequest_class_allocate);
TUTTI_TWIN(MPIX_Request_is_complete);
TUTTI_TWIN(MPIX_Async_start);
TUTTI_TWIN(MPIX_Async_spawn);
TUTTI_TWIN(MPIX_Async_get_state);
TUTTI_TWIN(MPIX_Stream_create);
TUTTI_TWIN(MPIX_Stream_free);
TUTTI_TWIN(MPIX_Stream_comm_create);
TUTTI_TWIN(MPIX_Comm_get_stream);
TUTTI_TWIN(MPIX_Stream_progress);
}

}  // namespace tutti::mpich
