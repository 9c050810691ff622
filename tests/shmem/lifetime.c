// One way for a job to start, go wrong or end, named by the argument. jobs.py judges the outcome.
#include <pshmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static long word;
static int intercepted;

void shmem_barrier_all(void) {
  intercepted++;
  pshmem_barrier_all();
}

// Leaves free only the addresses that Linux itself would choose.
static void crowd_address_space(void) {
  const uintptr_t begin = (uintptr_t)1 << 35, end = (uintptr_t)1 << 46;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  if (mmap((void*)begin, end - begin, PROT_NONE, flags, -1, 0) == MAP_FAILED) exit(77);
}

// The two rows rightly broadcast from different roots. Then each of four PEs waits in a team that its partner skips.
static int cross_teams(int me) {
  static long copy;
  shmem_team_t row, column;
  shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &row, NULL, 0, &column);
  shmem_long_broadcast(row, &copy, &word, 1, me / 2);
  return shmem_team_sync(me == 0 || me == 3 ? row : column);
}

int main(int argc, char** argv) {
  const char* const how = argc > 1 ? argv[1] : "";
#define IS(name) (strcmp(how, name) == 0)
  if (IS("before_init")) shmem_long_p(&word, 1, 0);
  if (IS("crowded")) crowd_address_space();
  shmem_init();
  const int me = shmem_my_pe();
  if (IS("crossed_teams")) return cross_teams(me);
  long on_stack = 0, *block = shmem_align(4096, sizeof *block);
  shmem_long_p(block, 40 + me, 1 - me);
  shmem_barrier_all();
  if (IS("address") || IS("crowded")) printf("%p %ld\n", (void*)block, *block);
  if (IS("room") && me == 0) printf("%s\n", argv[2]);
  if (IS("room") && !shmem_malloc(atol(argv[2]))) return 3;
  if (IS("profile") && me == 0) printf("%d\n", intercepted);
  if (IS("stack") && me == 1) shmem_long_p(&on_stack, 1, 0);
  if (IS("overrun") && me == 1) shmem_long_put(&word, block, 1 << 20, 0);
  if (IS("bad_pe") && me == 1) shmem_long_atomic_inc(block, 2);
  if (IS("double_free")) shmem_free(block);
  if (IS("extra_barrier") && me == 1) shmem_barrier_all();
  if (IS("extra_barrier")) return 0;
  if (IS("fail") && me == 1) return 5;
  if (IS("global_exit") && me == 1) {
    printf("last words\n");
    shmem_global_exit(atoi(argv[2]));
  }
  if (IS("fail") || IS("global_exit")) shmem_long_wait_until(&word, SHMEM_CMP_NE, 0);
  shmem_free(block);
  if (IS("no_finalize")) return 0;
  shmem_finalize();
  if (IS("after_finalize")) shmem_barrier_all();
  return 0;
}
