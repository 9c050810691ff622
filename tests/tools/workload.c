// Programs whose profiles are known.
#include <unistd.h>

#include "tools/scenario.h"

SCENARIO(late_rank) {
  static char out[3000], in[3000];
  for (int i = 0; i < 10; i++) {
    MPI_Sendrecv(out, 3000, MPI_CHAR, (rank + 1) % size, 0, in, 3000, MPI_CHAR, MPI_ANY_SOURCE, 0, WORLD,
                 IGNORE);  // @shift
  }
  MPI_Pcontrol(0);
  MPI_Sendrecv(out, 1, MPI_CHAR, rank, 1, in, 1, MPI_CHAR, rank, 1, WORLD, IGNORE);
  MPI_Pcontrol(1);
  if (rank == 1) usleep(300000);
  MPI_Barrier(WORLD);  // @barrier
  if (chdir("/") != 0) MPI_Abort(WORLD, 1);
}

// Rank 2 holds up the others through a chain of messages, and rank 0, by less, through a collective.
SCENARIO(imbalance) {
  MPI_Request request;
  for (int step = 0, token = 0; step < 4; step++) {
    MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, IGNORE);  // @before_work
    if (rank == 2) usleep(120000);
    if (rank != 2) MPI_Recv(&token, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD, IGNORE);  // @chain
    if (rank != 1) MPI_Send(&token, 1, MPI_INT, (rank + 1) % size, 0, WORLD);                 // @after_work
    MPI_Barrier(WORLD);
    if (rank == 0) usleep(40000);
    MPI_Allreduce(MPI_IN_PLACE, &token, 1, MPI_INT, MPI_SUM, WORLD);  // @sum
  }
}

SCENARIO(no_sends) {
  static char block[500], exposed[100];
  MPI_Win win;
  MPI_Bcast(block, 500, MPI_CHAR, 1, WORLD);
  MPI_Win_create(exposed, 100, 1, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Get(block, 100, MPI_CHAR, 2, 0, 100, MPI_CHAR, win);
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
}

SCENARIO(cut_short) {
  MPI_Barrier(WORLD);  // @reached
  if (rank == 1 && strcmp(argument, "abort") == 0) MPI_Abort(WORLD, 3);
  if (rank == 1 && strcmp(argument, "timeout") == 0) pause();
  if (rank == 2) MPI_Recv(&rank, 1, MPI_INT, 1, 0, WORLD, IGNORE);  // @never_returns
}

SCENARIO(many_calls) {
  for (int i = 0; i < 500; i++) {
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
  }
}

static void call_from_strange_file(void);
SCENARIO(strange_names) { call_from_strange_file(); }

#line 1 "<img src=x onerror=\"document.title='taken'\"><!--<script>\\\xff.c"
static void call_from_strange_file(void) { MPI_Barrier(WORLD); }
