// Collectives that are under way together, and those that outlive their arguments or follow each other closely.
#include <unistd.h>

#include "coll/forms.h"

#define WORLD MPI_COMM_WORLD

static int rank_sum(void) { return world_size * (world_size - 1) / 2; }

TEST(many_started_collectives_may_be_awaited_in_any_order) {
  enum { CALLS = 60 };
  int values[CALLS], blocking_sum;
  MPI_Request requests[CALLS];
  for (int i = 0; i < CALLS; i++) {
    values[i] = world_rank + i;
    if (i % 3 == 0) MPI_Iallreduce(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_SUM, WORLD, &requests[i]);
    if (i % 3 == 1) MPI_Ibcast(&values[i], 1, MPI_INT, i % world_size, WORLD, &requests[i]);
    if (i % 3 == 2) MPI_Iscan(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_MIN, WORLD, &requests[i]);
    if (i != CALLS / 2) continue;
    MPI_Allreduce(&world_rank, &blocking_sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK_EQ(blocking_sum, rank_sum());
  }
  for (int step = 0; step < CALLS; step++) {
    int i = world_rank % 2 ? CALLS - 1 - step : step;
    MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    CHECK_EQ(values[i], i % 3 == 0 ? rank_sum() + i * world_size : i % 3 == 1 ? i % world_size + i : i);
  }
}

// The standard forbids this, but MPICH lets it pass, and mpi4py's stand-in for MPIX_Comm_iagree relies on that.
TEST(a_nonblocking_collective_may_start_on_either_side_of_a_blocking_one) {
  MPI_Comm comm;
  MPI_Comm_dup(WORLD, &comm);
  for (int round = 0; round < 50; round++) {
    int sum = -1, is_early = round % world_size == world_rank;
    MPI_Request request;
    if (!is_early) MPI_Barrier(comm);
    MPI_Iallreduce(&world_rank, &sum, 1, MPI_INT, MPI_SUM, comm, &request);
    if (is_early) MPI_Barrier(comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(sum, rank_sum());
  }
  MPI_Comm_free(&comm);
}

TEST(a_collective_advances_while_its_rank_waits_for_a_message) {
  MPI_Request request;
  MPI_Ibarrier(WORLD, &request);
  if (world_rank > 0) MPI_Recv(NULL, 0, MPI_INT, world_rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (world_rank + 1 < world_size) MPI_Send(NULL, 0, MPI_INT, world_rank + 1, 0, WORLD);
  CHECK(request == MPI_REQUEST_NULL);
}

TEST(persistent_collectives_restart_in_any_order) {
  int mine[2] = {0}, sums[2];
  MPI_Request requests[2];
  for (int i = 0; i < 2; i++)
    MPI_Allreduce_init(&mine[i], &sums[i], 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[i]);
  for (int round = 0; round < 50; round++) {
    mine[0] = world_rank + round;
    mine[1] = -round;
    MPI_Start(&requests[world_rank % 2]);
    MPI_Start(&requests[1 - world_rank % 2]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK_EQ(sums[0], rank_sum() + round * world_size);
    CHECK_EQ(sums[1], -round * world_size);
  }
  for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);
}

TEST(a_started_collective_keeps_its_datatype_and_communicator) {
  enum { COUNT = 30000 };
  MPI_Comm comm;
  MPI_Datatype type;
  MPI_Request request;
  MPI_Comm_dup(WORLD, &comm);
  MPI_Barrier(comm);
  Ints data = make_ints(COUNT, 2);
  if (world_rank == 0) fill_block(data, 0, COUNT, 0, 0);
  MPI_Type_dup(data.type, &type);
  MPI_Ibcast(data.memory, COUNT, type, 0, comm, &request);
  MPI_Type_free(&type);
  MPI_Comm_free(&comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  check_block(data, 0, COUNT, 0, 0);
  free_ints(data);
}

// The pauses are long enough for the others to fall asleep, both for data and for room.
TEST(ranks_that_run_ahead_overwrite_nothing_and_are_woken) {
  uint64_t state = 5;
  for (trial = 0; trial < 400; trial++) {
    int count = random_below(&state, 4) == 0 ? (int)random_below(&state, 60000) : 5;
    int root = trial / 20 % world_size, sleeper = (int)random_below(&state, 25 * (uint64_t)world_size);
    Ints data = make_ints(count, 1), greatest = make_ints(count, 1);
    fill_block(data, 0, count, world_rank, 0);
    if (world_rank == sleeper) usleep(8000);
    if (trial % 40 < 20) {
      MPI_Bcast(data.memory, count, MPI_INT, root, WORLD);
      check_block(data, 0, count, root, 0);
    } else {
      MPI_Reduce(data.memory, greatest.memory, count, MPI_INT, MPI_MAX, root, WORLD);
      if (world_rank == root) check_block(greatest, 0, count, world_size - 1, 0);
    }
    free_ints(data);
    free_ints(greatest);
  }
}

TEST(more_busy_communicators_than_shared_areas_still_work) {
  enum { COMMS = 80 };
  MPI_Comm comms[COMMS];
  // The last rank has no part in the first half, so ranks differ in how many areas they have left.
  for (int i = 0; i < COMMS; i++)
    MPI_Comm_split(WORLD, i < COMMS / 2 && world_rank == world_size - 1, -world_rank, &comms[i]);
  for (int i = 0; i < 3 * COMMS; i++) {
    int one = 1, sum, size;
    MPI_Comm_size(comms[i % COMMS], &size);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comms[i % COMMS]);
    CHECK_EQ(sum, size);
  }
  for (int i = 0; i < COMMS; i++) MPI_Comm_free(&comms[i]);
}
