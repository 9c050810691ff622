// One-sided programs that go wrong, in MPI and OpenSHMEM, and some that a checker could mistake. They take three ranks.
#include <shmem.h>

#include "tools/scenario.h"

static int cells[8], own[8];
static long lock, counter;
static MPI_Win win;

static void begin(void) {
  MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, WORLD, &win);  // @window
  MPI_Win_fence(0, win);
}

static void end(void) {
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
}

SCENARIO(changed_origin) {
  begin();
  if (rank == 0) MPI_Put(own, 1, MPI_INT, 1, 0, 1, MPI_INT, win);  // @changed_put
  if (rank == 2) MPI_Get(own, 1, MPI_INT, 1, 1, 1, MPI_INT, win);  // @changed_get
  own[0] = 5;
  end();
}

SCENARIO(early_use) {
  begin();
  if (rank == 0) MPI_Get(own, 2, MPI_INT, 1, 0, 2, MPI_INT, win);  // @early_get
  if (rank == 0) MPI_Put(own, 2, MPI_INT, 2, 0, 2, MPI_INT, win);  // @early_put
  end();
}

SCENARIO(local_store) {
  begin();
  if (rank == 0) MPI_Get(own, 1, MPI_INT, 1, 3, 1, MPI_INT, win);  // @disturbed
  MPI_Barrier(WORLD);
  if (rank == 1) cells[3] = 9;
  end();
}

SCENARIO(other_types) {
  begin();
  if (rank == 0) MPI_Put(own, 2, MPI_INT, 1, 0, 1, MPI_DOUBLE, win);  // @put_types
  if (rank == 0) MPI_Accumulate(own, 1, MPI_INT, 2, 0, 1, MPI_INT, MPI_SUM, win);
  if (rank == 1) MPI_Accumulate(own, 1, MPI_FLOAT, 2, 0, 1, MPI_FLOAT, MPI_SUM, win);
  end();
}

SCENARIO(requests) {
  MPI_Request request;
  begin();
  MPI_Win_lock_all(0, win);
  MPI_Rget(own, 1, MPI_INT, rank, 0, 1, MPI_INT, win, &request);
  MPI_Wait(&request, IGNORE);
  own[0]++;
  MPI_Rput(own, 1, MPI_INT, rank, 0, 1, MPI_INT, win, &request);  // @rput
  MPI_Wait(&request, IGNORE);
  own[0]++;
  if (*argument) MPI_Win_flush(rank, win);
  MPI_Put(own, 1, MPI_INT, rank, 0, 1, MPI_INT, win);  // @unflushed
  MPI_Win_unlock_all(win);
  end();
}

SCENARIO(shmem_race) {
  shmem_init();
  if (rank == 0) shmem_int_p(cells, 1, 1);             // @shmem_put
  if (rank == 2) own[0] = shmem_int_g(cells, 1);       // @shmem_get
  if (rank == 1) shmem_int_put_nbi(cells, own, 1, 2);  // @shmem_nbi
  if (rank == 1) own[0]++;
  shmem_finalize();
}

SCENARIO(shmem_right) {
  static uint64_t signal;
  const int next = (rank + 1) % size;
  shmem_init();
  for (int round = 1; round <= 20; round++) {
    if (rank != 0) shmem_int_wait_until(cells, SHMEM_CMP_EQ, round);
    shmem_int_p(cells + 1, round, 0);
    shmem_fence();
    shmem_int_p(cells, round, next);
    if (rank == 0) shmem_int_wait_until(cells, SHMEM_CMP_EQ, round);
  }
  shmem_barrier_all();
  shmem_set_lock(&lock);
  shmem_long_p(&counter, shmem_long_g(&counter, 0) + 1, 0);
  shmem_clear_lock(&lock);
  shmem_barrier_all();
  shmem_long_atomic_inc(&counter, 0);
  shmem_int_iput(cells + rank % 2, own, 2, 1, 2, rank / 2);
  shmem_int_put_signal(cells + 6, own, 1, &signal, 1, SHMEM_SIGNAL_SET, next);
  shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 1);
  shmem_int_get_nbi(own + 4, cells + 6, 1, rank);
  shmem_quiet();
  own[4]++;
  shmem_finalize();
}
