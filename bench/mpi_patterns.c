/* Times MPI's common patterns on any MPI. Data is written before it is sent and checked after, as in a real program. */
#include <mpi.h>

#include "measure.h"

enum { BURST = 32 };

static int rank, ranks;
static unsigned char *source, *target;
static unsigned char version; /* changes in every repetition, so stale data is caught */
static size_t touched = LINE; /* one byte in so many is written and checked */
enum { ALLOCATED, CREATED };
static MPI_Win windows[2];
static MPI_File file;

#define WORLD MPI_COMM_WORLD

static double agree_on_greatest(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  return value;
}

static void fill(unsigned char* data, size_t bytes) {
  const unsigned char value = version;
  for (size_t at = 0; at < bytes; at += touched) data[at] = value;
}

static void verify(const unsigned char* data, size_t bytes) {
  unsigned char difference = 0;
  for (size_t at = 0; at < bytes; at += touched) difference |= data[at] ^ version;
  require(difference == 0, "Wrong data arrived.");
}

/* Ranks 0 and 1 bounce a message. Any others wait. */
static void bounce(long times, size_t bytes, int probes) {
  while (times-- > 0) {
    version++;
    for (int sender = 0; sender < 2 && rank < 2; sender++) {
      if (rank == sender) {
        fill(source, bytes);
        MPI_Send(source, (int)bytes, MPI_BYTE, 1 - rank, 0, WORLD);
      } else {
        for (int found = !probes; !found;) MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Recv(target, (int)bytes, MPI_BYTE, sender, 0, WORLD, MPI_STATUS_IGNORE);
        verify(target, bytes);
      }
    }
  }
}

static void latency(long times, size_t bytes) { bounce(times, bytes, 0); }
static void probe(long times, size_t bytes) { bounce(times, bytes, 1); }

/* Rank 0 sends rank 1 a burst of messages, and waits for one answer. */
static void burst(long times, size_t bytes) {
  MPI_Request requests[BURST];
  while (times-- > 0) {
    version++;
    if (rank >= 2) continue;
    if (rank == 0) fill(source, BURST * bytes);
    for (size_t i = 0; i < BURST; i++) {
      if (rank == 0) MPI_Isend(source + i * bytes, (int)bytes, MPI_BYTE, 1, 0, WORLD, &requests[i]);
      if (rank == 1) MPI_Irecv(target + i * bytes, (int)bytes, MPI_BYTE, 0, 0, WORLD, &requests[i]);
    }
    MPI_Waitall(BURST, requests, MPI_STATUSES_IGNORE);
    if (rank == 1) verify(target, BURST * bytes);
    if (rank == 1) MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
    if (rank == 0) MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
  }
}

static void pass_round(int count, MPI_Datatype type) {
  MPI_Sendrecv(source, count, type, (rank + 1) % ranks, 0, target, count, type, (rank + ranks - 1) % ranks, 0, WORLD,
               MPI_STATUS_IGNORE);
}

/* Every rank sends to the next at once. */
static void shift(long times, size_t bytes) {
  while (times-- > 0) {
    version++;
    fill(source, bytes);
    pass_round((int)bytes, MPI_BYTE);
    verify(target, bytes);
  }
}

/* The same with a matrix's column: one double of every cache line. */
static void column(long times, size_t bytes) {
  const size_t rows = bytes / sizeof(double);
  MPI_Datatype type;
  MPI_Type_vector((int)rows, 1, LINE / sizeof(double), MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  while (times-- > 0) {
    version++;
    fill(source, rows * LINE);
    pass_round(1, type);
    verify(target, rows * LINE);
  }
  MPI_Type_free(&type);
}

static void barrier(long times, size_t bytes) {
  (void)bytes;
  while (times-- > 0) MPI_Barrier(WORLD);
}

typedef enum { ALLREDUCE, IALLREDUCE, REDUCE, SCAN } Sum;

static void add_up(long times, size_t bytes, Sum kind) {
  const int count = (int)(bytes / sizeof(double)), stride = LINE / sizeof(double);
  double *terms = (double*)source, *sums = (double*)target;
  memset(terms, 0, bytes);
  while (times-- > 0) {
    const int root = (int)(times % ranks);
    for (int i = 0; i < count; i += stride) terms[i] = (double)times;
    if (kind == ALLREDUCE) MPI_Allreduce(terms, sums, count, MPI_DOUBLE, MPI_SUM, WORLD);
    if (kind == REDUCE) MPI_Reduce(terms, sums, count, MPI_DOUBLE, MPI_SUM, root, WORLD);
    if (kind == SCAN) MPI_Scan(terms, sums, count, MPI_DOUBLE, MPI_SUM, WORLD);
    if (kind == IALLREDUCE) {
      MPI_Request request;
      MPI_Iallreduce(terms, sums, count, MPI_DOUBLE, MPI_SUM, WORLD, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    const double expected = (double)times * (kind == SCAN ? rank + 1 : ranks);
    for (int i = 0; i < count && (kind != REDUCE || rank == root); i += stride)
      require(sums[i] == expected, "A sum is wrong.");
  }
}

static void allreduce(long times, size_t bytes) { add_up(times, bytes, ALLREDUCE); }
static void iallreduce(long times, size_t bytes) { add_up(times, bytes, IALLREDUCE); }
static void reduce(long times, size_t bytes) { add_up(times, bytes, REDUCE); }
static void scan(long times, size_t bytes) { add_up(times, bytes, SCAN); }

static void bcast(long times, size_t bytes) {
  while (times-- > 0) {
    const int root = ++version % ranks;
    if (rank == root) fill(source, bytes);
    MPI_Bcast(source, (int)bytes, MPI_BYTE, root, WORLD);
    verify(source, bytes);
  }
}

typedef enum { GATHER, SCATTER, ALLGATHER, ALLTOALL } Blocks;

/* The size is what one rank sends to one other. */
static void move_blocks(long times, size_t bytes, Blocks kind) {
  const int size = (int)bytes;
  while (times-- > 0) {
    const int root = ++version % ranks, all_at_root = rank == root ? ranks : 0;
    const int sent = kind == SCATTER ? all_at_root : kind == ALLTOALL ? ranks : 1;
    const int received = kind == GATHER ? all_at_root : kind == SCATTER ? 1 : ranks;
    for (int to = 0; to < sent; to++) fill(source + to * bytes, bytes);
    if (kind == GATHER) MPI_Gather(source, size, MPI_BYTE, target, size, MPI_BYTE, root, WORLD);
    if (kind == SCATTER) MPI_Scatter(source, size, MPI_BYTE, target, size, MPI_BYTE, root, WORLD);
    if (kind == ALLGATHER) MPI_Allgather(source, size, MPI_BYTE, target, size, MPI_BYTE, WORLD);
    if (kind == ALLTOALL) MPI_Alltoall(source, size, MPI_BYTE, target, size, MPI_BYTE, WORLD);
    for (int from = 0; from < received; from++) verify(target + from * bytes, bytes);
  }
}

static void gather(long times, size_t bytes) { move_blocks(times, bytes, GATHER); }
static void scatter(long times, size_t bytes) { move_blocks(times, bytes, SCATTER); }
static void allgather(long times, size_t bytes) { move_blocks(times, bytes, ALLGATHER); }
static void alltoall(long times, size_t bytes) { move_blocks(times, bytes, ALLTOALL); }

static MPI_Win window_of(int flavor) {
  static char exposed[LARGEST_MESSAGE];
  void* base = NULL;
  if (windows[flavor] != MPI_WIN_NULL) return windows[flavor];
  if (flavor == ALLOCATED) MPI_Win_allocate(LARGEST_MESSAGE, 1, MPI_INFO_NULL, WORLD, &base, &windows[flavor]);
  if (flavor == CREATED) MPI_Win_create(exposed, LARGEST_MESSAGE, 1, MPI_INFO_NULL, WORLD, &windows[flavor]);
  return windows[flavor];
}

/* Every rank writes to the next one's window and reads it back. */
static void write_and_read(long times, size_t bytes, MPI_Win window, int fences) {
  const int next = (rank + 1) % ranks;
  fences ? MPI_Win_fence(0, window) : MPI_Win_lock_all(0, window);
  while (times-- > 0) {
    version++;
    fill(source, bytes);
    MPI_Put(source, (int)bytes, MPI_BYTE, next, 0, (int)bytes, MPI_BYTE, window);
    fences ? MPI_Win_fence(0, window) : MPI_Win_flush(next, window);
    MPI_Get(target, (int)bytes, MPI_BYTE, next, 0, (int)bytes, MPI_BYTE, window);
    fences ? MPI_Win_fence(0, window) : MPI_Win_flush(next, window);
    verify(target, bytes);
  }
  fences ? MPI_Win_fence(MPI_MODE_NOSUCCEED, window) : MPI_Win_unlock_all(window);
}

static void put_get(long times, size_t bytes) { write_and_read(times, bytes, window_of(ALLOCATED), 0); }
static void put_get_created(long times, size_t bytes) { write_and_read(times, bytes, window_of(CREATED), 0); }
static void fence(long times, size_t bytes) { write_and_read(times, bytes, window_of(CREATED), 1); }

/* Together, the ranks write and read a file in which their pieces of this size alternate. */
static void write_and_read_file(long times, size_t bytes, size_t piece) {
  const int pieces = (int)(bytes / piece), size = pieces * (int)piece;
  MPI_Datatype own;
  MPI_Type_vector(pieces, (int)piece, (int)piece * ranks, MPI_BYTE, &own);
  MPI_Type_commit(&own);
  require(file != MPI_FILE_NULL ||
              MPI_File_open(WORLD, "bench.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) == MPI_SUCCESS,
          "Cannot write in this folder.");
  MPI_File_set_view(file, (MPI_Offset)(rank * piece), MPI_BYTE, own, "native", MPI_INFO_NULL);
  while (times-- > 0) {
    version++;
    fill(source, size);
    MPI_File_write_at_all(file, 0, source, size, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, target, size, MPI_BYTE, MPI_STATUS_IGNORE);
    verify(target, size);
  }

  MPI_Type_free(&own);
}

static void file_blocks(long times, size_t bytes) { write_and_read_file(times, bytes, bytes); }
static void file_interleaved(long times, size_t bytes) { write_and_read_file(times, bytes, 512); }

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, getenv("BENCH_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  if (getenv("BENCH_UNCHANGED")) touched = LARGEST_MESSAGE;
  windows[ALLOCATED] = windows[CREATED] = MPI_WIN_NULL;
  file = MPI_FILE_NULL;
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  require(ranks >= 2, "Run this on two ranks or more.");
  source = aligned_alloc(4096, LARGEST_MESSAGE);
  target = aligned_alloc(4096, LARGEST_MESSAGE);
  require(source && target, "There is not enough memory.");

  const Pattern patterns[] = {
      {"latency", latency, 2, 1, LARGEST_MESSAGE},
      {"burst", burst, BURST, 1, LARGEST_MESSAGE / BURST},
      {"shift", shift, 1, 1, LARGEST_MESSAGE},
      {"column", column, 1, sizeof(double), LARGEST_MESSAGE / LINE * sizeof(double)},
      {"barrier", barrier, 1, 0, 0},
      {"allreduce", allreduce, 1, sizeof(double), LARGEST_MESSAGE},
      {"bcast", bcast, 1, 1, LARGEST_MESSAGE},
      {"alltoall", alltoall, 1, 1, LARGEST_MESSAGE / (size_t)ranks},
      {"put-get", put_get, 2, 1, LARGEST_MESSAGE},
      {"probe", probe, 2, 1, LARGEST_MESSAGE},
      {"put-get-created", put_get_created, 2, 1, LARGEST_MESSAGE},
      {"fence", fence, 2, 1, LARGEST_MESSAGE},
      {"file-blocks", file_blocks, 2, 1, LARGEST_MESSAGE},
      {"file-interleaved", file_interleaved, 2, 512, LARGEST_MESSAGE},
      {"iallreduce", iallreduce, 1, sizeof(double), LARGEST_MESSAGE},
      {"reduce", reduce, 1, sizeof(double), LARGEST_MESSAGE},
      {"scan", scan, 1, sizeof(double), LARGEST_MESSAGE},
      {"gather", gather, 1, 1, LARGEST_MESSAGE / (size_t)ranks},
      {"scatter", scatter, 1, 1, LARGEST_MESSAGE / (size_t)ranks},
      {"allgather", allgather, 1, 1, LARGEST_MESSAGE / (size_t)ranks},
      {NULL, NULL, 0, 0, 0},
  };
  for (int i = 1; i < argc; i++) measure(patterns, argv[i], rank);

  for (int i = 0; i < 2; i++) {
    if (windows[i] != MPI_WIN_NULL) MPI_Win_free(&windows[i]);
  }
  if (file != MPI_FILE_NULL) MPI_File_close(&file);
  free(source);
  free(target);
  MPI_Finalize();
  return 0;
}
