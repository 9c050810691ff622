// Programs whose output depends on what MPI leaves to chance. Rank 0 prints it.
#include <signal.h>

#include "tools/scenario.h"

enum { kEach = 4, kMostRanks = 8 };

static void send_all(void) {
  for (int i = 0; rank != 0 && i < kEach; i++) MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
}

SCENARIO(wildcards) {
  MPI_Request persistent;
  int from = 0;
  send_all();
  MPI_Recv_init(&from, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &persistent);
  for (int i = 0; rank == 0 && i < kEach * (size - 1); i++) {
    if (i == 5 && strcmp(argument, "crash") == 0) fflush(stdout), raise(SIGKILL);
    if (i == 5 && strcmp(argument, "changed") == 0) MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, IGNORE);  // @changed
    if (i % 2) MPI_Recv(&from, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
    if (i % 2 == 0) MPI_Start(&persistent), MPI_Wait(&persistent, IGNORE);
    printf("%d\n", from);
  }
  MPI_Request_free(&persistent);
}

SCENARIO(probes) {
  send_all();
  for (int i = 0; rank == 0 && i < kEach * (size - 1); i++) {
    MPI_Message message;
    MPI_Status status;
    int found = 0, tries = 0;
    if (i % 2) MPI_Mprobe(MPI_ANY_SOURCE, 0, WORLD, &message, &status);
    for (; i % 2 == 0 && !found; tries++) MPI_Improbe(MPI_ANY_SOURCE, 0, WORLD, &found, &message, &status);
    MPI_Mrecv(&found, 1, MPI_INT, &message, IGNORE);
    printf("%d/%d ", status.MPI_SOURCE, tries);
  }
}

SCENARIO(completions) {
  MPI_Request requests[kEach * kMostRanks];
  int from[kEach * kMostRanks], indices[kEach * kMostRanks];
  const int count = rank == 0 ? kEach * (size - 1) : 0;
  send_all();
  for (int i = 0; i < count; i++) MPI_Irecv(&from[i], 1, MPI_INT, 1 + i / kEach, 0, WORLD, &requests[i]);
  for (int left = count, turn = 0, done = 0; left > 0; left -= done, turn++) {
    done = 1, indices[0] = 0;
    if (turn == 0) MPI_Test(requests, &done, IGNORE);
    if (turn % 4 == 1) MPI_Waitany(count, requests, indices, IGNORE);
    if (turn % 4 == 2) MPI_Testany(count, requests, indices, &done, IGNORE);
    if (turn % 4 == 3) MPI_Testsome(count, requests, &done, indices, MPI_STATUSES_IGNORE);
    if (turn % 4 == 0 && turn > 0) MPI_Waitsome(count, requests, &done, indices, MPI_STATUSES_IGNORE);
    for (int i = 0; i < done; i++) printf("%d@%d ", indices[i], turn);
  }
}

// More choices than the record keeps mapped, with one receive open across them all.
SCENARIO(long_run) {
  MPI_Request open;
  int first = 0, from = 0;
  unsigned hash = 0;
  if (rank == 0) MPI_Irecv(&first, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &open);
  for (int i = 0; i < 20000 * (rank == 0 ? size - 1 : 1); i++) {
    rank == 0 ? MPI_Recv(&from, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE)
              : MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    hash = hash * 31 + (unsigned)from;
  }
  if (rank == 2) MPI_Send(&rank, 1, MPI_INT, 0, 1, WORLD);
  if (rank == 0) MPI_Wait(&open, IGNORE), printf("%d %u\n", first, hash);
}

SCENARIO(certainties) {
  MPI_Request request;
  for (int i = 0, done = 0; i < 40; i++) {
    MPI_Irecv(NULL, 0, MPI_INT, i % 2 ? MPI_PROC_NULL : rank, 0, WORLD, &request);
    if (i % 2 == 0) MPI_Cancel(&request);
    MPI_Test(&request, &done, IGNORE);
    if (!done) MPI_Abort(WORLD, 3);
  }
}

SCENARIO(needs_buffering) {
  for (int i = 0, value = 0; i < 30; i++) {
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
  }
}

SCENARIO(needs_an_early_root) {
  MPI_Request request;
  for (int i = 0, value = 0; i < 30; i++) {
    if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
    if (rank == 0) MPI_Isend(&value, 1, MPI_INT, 1, 0, WORLD, &request), MPI_Wait(&request, IGNORE);
  }
}
