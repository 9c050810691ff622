/* How long a cache line takes between the first two ranks. A virtual machine's cores move, and that can triple it. */
#pragma once

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

/* Both call it together. 0 unless BENCH_PAGE names a file of zeros that they share. */
static double nanoseconds_apart(int rank) {
  enum { ATTEMPTS = 3, BOUNCES = 64, APART = 32 };
  static atomic_long* page;
  static long bounce;
  const char* const path = getenv("BENCH_PAGE");
  if (!path || rank > 1) return 0;
  if (!page) page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
  atomic_long *own = page + (long)rank * APART, *other = page + (long)(1 - rank) * APART;
  double shortest = 1e9;
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (const long last = bounce + BOUNCES; bounce < last;
         atomic_store_explicit(own, ++bounce, memory_order_release)) {
      while (atomic_load_explicit(other, memory_order_acquire) < bounce + rank) continue;
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    const double each =
        (1e9 * (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec)) / (2 * BOUNCES);
    if (each < shortest) shortest = each;
  }
  return shortest;
}
