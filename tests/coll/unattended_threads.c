// Operations that go on while no rank is in MPI. Each waits on the data itself, with no call.
#include <pthread.h>
#include <unistd.h>

#include "support/check.h"

enum { COUNT = 100000 };
#define WORLD MPI_COMM_WORLD
static int terms[COUNT], results[COUNT];

// The standard lets nobody look before the wait, but only that shows who did the work.
__attribute__((no_sanitize("thread"))) static void sleep_until(const volatile int* place, int value) {
  while (*place != value) usleep(1000);
}

static void fill(int value) {
  for (int i = 0; i < COUNT; i++) terms[i] = value, results[i] = 0;
}

TEST(nonblocking_and_persistent_collectives) {
  MPI_Request request;
  MPI_Allreduce_init(terms, results, COUNT, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
  for (int round = 1; round <= 3; round++) {
    fill(round);
    if (round == 3) usleep(300000);  // long enough for the library's thread to have gone to sleep
    MPI_Start(&request);
    sleep_until(&results[COUNT - 1], round * world_size);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
  fill(7);
  MPI_Ibcast(world_rank == 1 ? terms : results, COUNT, MPI_INT, 1, WORLD, &request);
  if (world_rank != 1) sleep_until(&results[COUNT - 1], 7);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST(partitioned_transfers) {
  MPI_Request requests[2];
  fill(5);
  MPI_Precv_init(results, 2, COUNT / 2, MPI_INT, (world_rank + 1) % world_size, 0, WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Psend_init(terms, 2, COUNT / 2, MPI_INT, (world_rank + world_size - 1) % world_size, 0, WORLD, MPI_INFO_NULL,
                 &requests[1]);
  MPI_Startall(2, requests);
  MPI_Pready_range(0, 1, requests[1]);
  sleep_until(&results[COUNT - 1], 5);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);
}

static pthread_t programs_thread;

static void add_on_programs_thread(void* in, void* inout, int* count, MPI_Datatype* type) {
  (void)type;
  CHECK(pthread_equal(pthread_self(), programs_thread));
  for (int i = 0; i < *count; i++) ((int*)inout)[i] += ((int*)in)[i];
}

TEST(a_users_operation_waits_for_the_program) {
  MPI_Op op;
  MPI_Request requests[2];
  programs_thread = pthread_self();
  MPI_Op_create(add_on_programs_thread, 1, &op);
  fill(2);
  MPI_Iallreduce(MPI_IN_PLACE, terms, COUNT / 2, MPI_INT, op, WORLD, &requests[0]);
  MPI_Iallreduce(terms + COUNT / 2, results, COUNT / 2, MPI_INT, MPI_SUM, WORLD, &requests[1]);
  sleep_until(&results[COUNT / 2 - 1], 2 * world_size);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  CHECK_EQ(terms[0], 2 * world_size);
  MPI_Op_free(&op);
}

// The sender stays away until the receiver has put a flag in its window.
TEST(a_receiver_that_tests_now_and_then_gets_a_senders_backlog) {
  enum { MESSAGES = 2000, EACH = COUNT / MESSAGES };
  static MPI_Request requests[MESSAGES];
  int* flag = NULL;
  MPI_Win win;
  MPI_Win_allocate(sizeof *flag, 1, MPI_INFO_NULL, WORLD, &flag, &win);
  *flag = 0;
  fill(3);
  MPI_Barrier(WORLD);
  if (world_rank == 0) {
    for (int at = 0; at < COUNT; at += EACH) MPI_Isend(terms + at, EACH, MPI_INT, 1, 0, WORLD, &requests[at / EACH]);
    sleep_until(flag, 3);
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
  } else if (world_rank == 1) {
    usleep(50000);
    for (int at = 0; at < COUNT; at += EACH) MPI_Irecv(results + at, EACH, MPI_INT, 0, 0, WORLD, &requests[at / EACH]);
    int tests_made = 0;
    for (int done = 0; !done; usleep(5000), tests_made++) MPI_Testall(MESSAGES, requests, &done, MPI_STATUSES_IGNORE);
    CHECK(tests_made < 1000);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, MPI_MODE_NOCHECK, win);
    MPI_Put(&results[COUNT - 1], 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_unlock(0, win);
  }
  MPI_Win_free(&win);
}
