// What programs import from MPICH beyond the standard.
#include "support/check.h"

struct Work {
  int polls_left, freed;
  MPI_Request request;
};

static int query(void* state, MPI_Status* status) {
  status->MPI_TAG = 7 + ((struct Work*)state)->polls_left;
  return MPI_SUCCESS;
}
static int release(void* state) {
  ((struct Work*)state)->freed++;
  return MPI_SUCCESS;
}
static int poll_work(void* state, MPI_Status* status) {
  (void)status;
  struct Work* work = state;
  return --work->polls_left == 0 ? MPI_Grequest_complete(work->request) : MPI_SUCCESS;
}

TEST(a_wait_polls_generalized_requests) {
  struct Work first = {.polls_left = 5000}, second = {.polls_left = 3};
  MPIX_Grequest_class kind;
  MPIX_Grequest_start(query, release, NULL, poll_work, NULL, &first, &first.request);
  MPIX_Grequest_class_create(query, release, NULL, poll_work, NULL, &kind);
  MPIX_Grequest_class_allocate(kind, &second, &second.request);
  CHECK(!MPIX_Request_is_complete(first.request));
  MPI_Request both[] = {first.request, second.request};
  MPI_Status statuses[2];
  MPI_Waitall(2, both, statuses);
  CHECK(statuses[0].MPI_TAG == 7 && statuses[1].MPI_TAG == 7 && first.freed == 1 && second.freed == 1);
}

static int count_down(MPIX_Async_thing thing) {
  int* left = MPIX_Async_get_state(thing);
  if (--*left == 5) MPIX_Async_spawn(thing, count_down, left + 1, MPIX_STREAM_NULL);
  return *left == 0 ? MPIX_ASYNC_DONE : MPIX_ASYNC_NOPROGRESS;
}

TEST(tasks_run_on_their_streams) {
  int left[] = {9, 3}, sum = 0;
  MPIX_Stream stream, found;
  MPI_Comm comm;
  MPIX_Stream_create(MPI_INFO_NULL, &stream);
  MPIX_Stream_comm_create(MPI_COMM_WORLD, stream, &comm);
  MPIX_Comm_get_stream(comm, 0, &found);
  CHECK_EQ(found, stream);
  MPIX_Async_start(count_down, left, stream);
  MPI_Allreduce(left, &sum, 1, MPI_INT, MPI_SUM, comm);
  CHECK_EQ(sum, 9 * world_size);
  while (left[0] > 0) MPIX_Stream_progress(stream);
  while (left[1] > 0) MPIX_Stream_progress(MPIX_STREAM_NULL);
  MPI_Comm_free(&comm);
  MPIX_Stream_free(&stream);
  CHECK_EQ(stream, MPIX_STREAM_NULL);
}

int MPIX_Waitall_enqueue(int count, MPI_Request* requests, MPI_Status* statuses);

TEST(calls_for_gpu_streams_link_and_are_refused) {
  int kind = 0;
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Error_class(MPIX_Waitall_enqueue(0, NULL, NULL), &kind);
  CHECK_EQ(kind, MPI_ERR_UNSUPPORTED_OPERATION);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
}

TEST(a_type_lists_its_segments) {
  MPI_Datatype type;
  MPI_Type_indexed(4, (int[]){1, 1, 2, 3}, (int[]){1, 2, 5, 9}, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Count segments = 0, bytes = 0;
  MPIX_Type_iov_len(type, -1, &segments, &bytes);
  CHECK(segments == 3 && bytes == 28);
  MPIX_Type_iov_len(type, 20, &segments, &bytes);
  CHECK(segments == 2 && bytes == 16);
  MPIX_Iov iov[4];
  MPIX_Type_iov(type, 1, iov, 4, &segments);
  CHECK(segments == 2 && iov[0].iov_base == (void*)20 && iov[0].iov_len == 8 && iov[1].iov_base == (void*)36);
  MPI_Type_free(&type);
}
