// A random one-sided program from a seed: generated_windows SEED right|racy. Every rank draws the same rounds of
// accesses and makes its own. Many conflict, but are ordered in one of several ways. A racy program has one pair that
// is not.
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "support/random.h"

enum { kRounds = 10, kAccesses = 12, kCells = 12, kPlantedCell = kCells, kMutexCell };
enum Kind { kPut, kGet, kAccumulate, kFetchAndAdd, kKinds };
enum Epoch { kFence, kPostAndStart, kLockAll, kSharedLocks, kEpochs };
enum Order { kMessage, kSynchronousSend, kProbe, kBroadcast, kNonblockingBarrier, kExclusiveLock, kOwnMutex, kOrders };

typedef struct {
  int origin, target, kind, cell, is_strided;
  int data[2], fetched;
} Access;

static uint64_t state;
static int rank, size;
static MPI_Win win;
static MPI_Datatype two_apart;
static MPI_Group everyone;

static int draw(int bound) { return (int)random_below(&state, (uint64_t)bound); }

// A macro, so that each use has a line of its own.
#define MAKE(a)                                                                                         \
  ((a)->origin != rank ? 0                                                                              \
   : (a)->kind == kPut ? MPI_Put((a)->data, COUNT(a), MPI_INT, (a)->target, (a)->cell, 1, TYPE(a), win) \
   : (a)->kind == kGet ? MPI_Get((a)->data, COUNT(a), MPI_INT, (a)->target, (a)->cell, 1, TYPE(a), win) \
   : (a)->kind == kAccumulate                                                                           \
       ? MPI_Accumulate((a)->data, COUNT(a), MPI_INT, (a)->target, (a)->cell, 1, TYPE(a), MPI_SUM, win) \
       : MPI_Fetch_and_op((a)->data, &(a)->fetched, MPI_INT, (a)->target, (a)->cell, MPI_SUM, win))
#define COUNT(a) (1 + (a)->is_strided)
#define TYPE(a) ((a)->is_strided ? two_apart : MPI_INT)

static void make(Access* access) { MAKE(access); }

static Access draw_access(void) {
  Access access = {0};
  access.origin = draw(size), access.target = draw(size), access.kind = draw(kKinds), access.cell = draw(kCells - 2);
  access.is_strided = access.kind != kFetchAndAdd && draw(2);
  access.data[0] = draw(1000);
  return access;
}

static int conflict(const Access* a, const Access* b) {
  const int gap = b->cell - a->cell;
  const int overlap = gap == 0 || (gap == 2 && a->is_strided) || (gap == -2 && b->is_strided);
  const int commute = (a->kind == kGet && b->kind == kGet) || (a->kind >= kAccumulate && b->kind >= kAccumulate);
  return a->target == b->target && overlap && !commute;
}

static void open_epoch(int epoch) {
  if (epoch == kFence) MPI_Win_fence(0, win);
  if (epoch == kPostAndStart) MPI_Win_post(everyone, 0, win), MPI_Win_start(everyone, 0, win);
  if (epoch == kLockAll) MPI_Win_lock_all(0, win);
  for (int target = 0; epoch == kSharedLocks && target < size; target++) MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win);
}

static void close_epoch(int epoch) {
  if (epoch == kFence) MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  if (epoch == kPostAndStart) MPI_Win_complete(win), MPI_Win_wait(win);
  if (epoch == kLockAll) MPI_Win_unlock_all(win);
  for (int target = 0; epoch == kSharedLocks && target < size; target++) MPI_Win_unlock(target, win);
}

static void concurrent_round(int is_racy) {
  Access accesses[kAccesses], first = draw_access(), second = first;
  first.cell = kPlantedCell, first.is_strided = 0;
  while (!conflict(&first, &second)) {
    second = draw_access();
    second.cell = kPlantedCell, second.is_strided = 0;
  }
  const int epoch = draw(kEpochs), first_at = draw(kAccesses), second_at = draw(kAccesses);
  open_epoch(epoch);
  for (int i = 0, made = 0; i < kAccesses; i++) {
    if (i == first_at) MAKE(&first);               // @first
    if (i == second_at && is_racy) MAKE(&second);  // @second
    accesses[made] = draw_access();
    int is_safe = 1;
    for (int earlier = 0; earlier < made; earlier++) is_safe &= !conflict(&accesses[earlier], &accesses[made]);
    if (is_safe) make(&accesses[made++]);
  }
  close_epoch(epoch);
}

static void hand_over(int order, int from, int to) {
  MPI_Request request;
  int token = 0;
  if (order == kBroadcast) MPI_Bcast(&token, 1, MPI_INT, from, MPI_COMM_WORLD);
  if (order == kNonblockingBarrier) MPI_Ibarrier(MPI_COMM_WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (order > kProbe || from == to) return;
  if (order == kSynchronousSend) {
    if (rank == to) MPI_Ssend(&token, 1, MPI_INT, from, 1, MPI_COMM_WORLD);
    if (rank == from) MPI_Recv(&token, 1, MPI_INT, to, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return;
  }
  if (rank == from) MPI_Send(&token, 1, MPI_INT, to, 0, MPI_COMM_WORLD);
  if (rank == to && order == kProbe) MPI_Probe(from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == to) MPI_Recv(&token, 1, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void swap_mutex(int expected, int wanted) {
  for (int found = -1; found != expected; MPI_Win_flush(0, win))
    MPI_Compare_and_swap(&wanted, &expected, &found, MPI_INT, 0, kMutexCell, win);
}

static void ordered_round(void) {
  const int order = draw(kOrders);
  if (order != kExclusiveLock) MPI_Win_lock_all(0, win);
  for (int i = 0, previous = 0; i < kAccesses; i++) {
    Access access = draw_access();
    hand_over(order, previous, access.origin);
    previous = access.origin;
    if (rank != access.origin) continue;
    if (order == kExclusiveLock) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, access.target, 0, win);
    if (order == kOwnMutex) swap_mutex(0, 1);
    make(&access);
    order == kExclusiveLock ? MPI_Win_unlock(access.target, win) : MPI_Win_flush(access.target, win);
    if (order == kOwnMutex) swap_mutex(1, 0);
  }
  if (order != kExclusiveLock) MPI_Win_unlock_all(win);
}

int main(int argc, char** argv) {
  static int own_memory[kMutexCell + 1];
  int* memory = own_memory;
  if (argc != 3) return 2;
  state = strtoull(argv[1], NULL, 10);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_group(MPI_COMM_WORLD, &everyone);
  MPI_Type_vector(2, 1, 2, MPI_INT, &two_apart);
  MPI_Type_commit(&two_apart);
  draw(2) ? MPI_Win_create(memory, sizeof own_memory, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win)
          : MPI_Win_allocate(sizeof own_memory, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
  memset(memory, 0, sizeof own_memory);
  const int planted = draw(kRounds);
  for (int round = 0; round < kRounds; round++) {
    MPI_Barrier(MPI_COMM_WORLD);
    round == planted || draw(2) ? concurrent_round(round == planted && strcmp(argv[2], "racy") == 0) : ordered_round();
  }
  MPI_Win_free(&win);
  MPI_Type_free(&two_apart);
  MPI_Group_free(&everyone);
  return MPI_Finalize();
}
