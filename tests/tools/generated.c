// A random program from a seed: generated SEED right|deadlocked. Every rank draws the same list of steps and plays
// its own part in each, in order, which cannot deadlock. A deadlocked program has one faulty step, which must hang
// under any schedule. Pauses longer than a proof takes tempt the detector into false alarms.
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/random.h"

enum { kSteps = 40, kLarge = 300000 };

static uint64_t state;
static int rank, size;
static char out[kLarge], in[kSteps][kLarge];
static MPI_Request pending[2 * kSteps];
static int pending_count;

static int draw(int bound) { return (int)random_below(&state, (uint64_t)bound); }

static void complete_pending(int one_by_one) {
  for (int i = 0, index = 0; one_by_one && i < pending_count; i++)
    MPI_Waitany(pending_count, pending, &index, MPI_STATUS_IGNORE);
  MPI_Waitall(pending_count, pending, MPI_STATUSES_IGNORE);
  pending_count = 0;
}

// The step's number is its tag, so a wildcard source still matches only this message.
static void message(int step, int from, int to, MPI_Comm comm) {
  const int bytes = draw(3) ? draw(100) : kLarge, send_form = draw(4), receive_form = draw(3);
  const int source = draw(3) ? from : MPI_ANY_SOURCE;
  if (rank == from) {
    if (send_form < 2) (send_form ? MPI_Ssend : MPI_Send)(out, bytes, MPI_CHAR, to, step, comm);
    if (send_form >= 2)
      (send_form % 2 ? MPI_Issend : MPI_Isend)(out, bytes, MPI_CHAR, to, step, comm, &pending[pending_count++]);
  } else if (rank == to) {
    if (receive_form == 0) MPI_Probe(source, step, comm, MPI_STATUS_IGNORE);
    if (receive_form <= 1) MPI_Recv(in[step], bytes, MPI_CHAR, source, step, comm, MPI_STATUS_IGNORE);
    if (receive_form == 2) MPI_Irecv(in[step], bytes, MPI_CHAR, source, step, comm, &pending[pending_count++]);
  }
}

static void collective(int step, int kind, int root, MPI_Comm comm) {
  if (kind == 0) MPI_Barrier(comm);
  if (kind == 1) MPI_Allreduce(out, in[step], root % 2 ? kLarge : 8, MPI_BYTE, MPI_BOR, comm);
  if (kind == 2) MPI_Alltoall(out, 4, MPI_CHAR, in[step], 4, MPI_CHAR, comm);
  if (kind == 3) MPI_Iallreduce(out, in[step], 8, MPI_BYTE, MPI_BOR, comm, &pending[pending_count++]);
  if (kind == 4) MPI_Bcast(in[step], 8, MPI_CHAR, root, comm);
  if (kind == 5) MPI_Gather(out, 4, MPI_CHAR, in[step], 4, MPI_CHAR, root, comm);
}

static void faulty_step(int step, int one, int other, MPI_Comm comm) {
  const int fault = draw(7), kind = draw(3), is_in_pair = rank == one || rank == other, partner = one + other - rank;
  if (fault == 0 && rank == one)
    MPI_Recv(in[step], 1, MPI_CHAR, kind ? other : MPI_ANY_SOURCE, step, comm, MPI_STATUS_IGNORE);
  if (fault == 1 && rank == one) MPI_Issend(out, 1, MPI_CHAR, other, step, comm, &pending[pending_count++]);
  if (fault == 2 && is_in_pair)
    MPI_Sendrecv(out, 1, MPI_CHAR, partner, kSteps, in[step], 1, MPI_CHAR, partner, step, comm, MPI_STATUS_IGNORE);
  if (fault == 3) MPI_Send(out, kLarge, MPI_CHAR, (rank + 1) % size, step, comm);
  if (fault == 4) collective(step, rank == one ? kind : (kind + 1) % 3, 0, comm);
  if (fault == 5 && rank == one) MPI_Ibarrier(comm, &pending[pending_count++]);
  // The pair holds each other up while the rest are busy for ever.
  if (fault == 6 && is_in_pair) MPI_Probe(partner, step, comm, MPI_STATUS_IGNORE);
  if (fault != 6) return;
  for (int found = 0;; usleep(2000)) MPI_Iprobe(one, step, comm, &found, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  state = strtoull(argv[1], NULL, 10);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm comms[2] = {MPI_COMM_WORLD};
  MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
  for (int calls = draw(2) * 40; calls > 0; calls--) MPI_Barrier(comms[1]);

  const int faulty = strcmp(argv[2], "deadlocked") == 0 ? draw(kSteps) : -1;
  const int first_pause = draw(kSteps), second_pause = draw(kSteps);
  for (int step = 0; step < kSteps; step++) {
    const int one = draw(size), other = (one + 1 + draw(size - 1)) % size, kind = draw(10), pause = 300 + draw(1200);
    MPI_Comm comm = comms[draw(2)];
    if (faulty < 0 && (step == first_pause || step == second_pause) && rank == other) usleep(1000 * pause);
    if (step == faulty) {
      faulty_step(step, one, other, comm);
    } else if (kind < 6) {
      message(step, one, other, comm);
    } else if (kind < 9) {
      collective(step, draw(6), one, comm);
    } else {
      complete_pending(one % 2);
    }
  }
  complete_pending(0);
  return MPI_Finalize();
}
