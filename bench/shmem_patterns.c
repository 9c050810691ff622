/* Times OpenSHMEM's common patterns on any implementation. */
#include <shmem.h>

#include "measure.h"

static unsigned char *source, *target;
static long *turn, *counter;
static double* offered;
static long round_number;

static double agree_on_greatest(double value) {
  *offered = value;
  shmem_barrier_all();
  for (int pe = 0; pe < shmem_n_pes(); pe++) {
    const double other = shmem_double_g(offered, pe);
    if (other > value) value = other;
  }
  shmem_barrier_all();
  return value;
}

/* PEs 0 and 1 bounce a block of data, each followed by a flag. */
static void put(long times, size_t bytes) {
  const int me = shmem_my_pe();
  while (times-- > 0 && me < 2) {
    round_number++;
    for (int sender = 0; sender < 2; sender++) {
      if (me == sender) {
        source[bytes - 1] = (unsigned char)round_number;
        shmem_putmem(target, source, bytes, 1 - me);
        shmem_fence();
        shmem_long_p(turn, round_number, 1 - me);
      } else {
        shmem_long_wait_until(turn, SHMEM_CMP_EQ, round_number);
        require(target[bytes - 1] == (unsigned char)round_number, "Wrong data arrived.");
      }
    }
  }
}

/* Every PE counts on the next one. */
static void fetch_add(long times, size_t bytes) {
  static long count;
  const int next = (shmem_my_pe() + 1) % shmem_n_pes();
  (void)bytes;
  while (times-- > 0) require(shmem_long_atomic_fetch_inc(counter, next) == count++, "A count is wrong.");
}

static void barrier(long times, size_t bytes) {
  (void)bytes;
  while (times-- > 0) shmem_barrier_all();
}

int main(int argc, char** argv) {
  shmem_init();
  require(shmem_n_pes() >= 2, "Run this on two PEs or more.");
  source = calloc(LARGEST_MESSAGE, 1);
  target = shmem_malloc(LARGEST_MESSAGE);
  turn = shmem_calloc(1, LINE);
  counter = shmem_calloc(1, LINE);
  offered = shmem_calloc(1, LINE);
  require(source && target && turn && counter && offered, "There is not enough memory.");

  const Pattern patterns[] = {
      {"shmem-put", put, 2, 1, LARGEST_MESSAGE},
      {"shmem-fetch-add", fetch_add, 1, sizeof(long), sizeof(long)},
      {"shmem-barrier", barrier, 1, 0, 0},
      {NULL, NULL, 0, 0, 0},
  };
  for (int i = 1; i < argc; i++) measure(patterns, argv[i], shmem_my_pe());

  free(source);
  shmem_finalize();
  return 0;
}
