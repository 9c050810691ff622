/* The command line and the timing loop of the benchmark programs. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "distance.h"

enum { LARGEST_MESSAGE = 64 << 20, LINE = 64 };

typedef struct {
  const char* name;
  void (*repeat)(long times, size_t bytes);
  int operations; /* in one repetition */
  size_t smallest, largest;
} Pattern;

/* Each program has its own: lines the ranks up, and returns the greatest of their values. */
static double agree_on_greatest(double value);

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "%s\n", what);
  exit(1);
}

static double seconds_for(const Pattern* pattern, long times, size_t bytes) {
  struct timespec start, end;
  agree_on_greatest(0);
  clock_gettime(CLOCK_MONOTONIC, &start);
  pattern->repeat(times, bytes);
  clock_gettime(CLOCK_MONOTONIC, &end);
  return agree_on_greatest((double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec));
}

/* Prints five samples, each with the cores' distance before and after. One lasts 4 ms or more, which hides the lining
 * up. */
static void take_samples(const Pattern* pattern, size_t bytes, int rank) {
  enum { SAMPLES = 5 };
  long times = 1;
  seconds_for(pattern, times, bytes); /* touches the memory and makes the connections */
  /* Twice in a row, since one run may only have been interrupted. */
  for (int long_runs = 0; long_runs < 2;) {
    long_runs = seconds_for(pattern, times, bytes) < 0.004 ? 0 : long_runs + 1;
    if (long_runs == 0) times *= 2;
  }
  double microseconds[SAMPLES], distances[SAMPLES + 1] = {nanoseconds_apart(rank)};
  for (int i = 0; i < SAMPLES; i++) {
    microseconds[i] = 1e6 * seconds_for(pattern, times, bytes) / (double)times / pattern->operations;
    distances[i + 1] = nanoseconds_apart(rank);
  }
  for (int i = 0; i < SAMPLES && rank == 0; i++)
    printf("sample %s %zu %g %g %g\n", pattern->name, bytes, microseconds[i], distances[i], distances[i + 1]);
}

/* 1, 2, 3, 4, 6, 8, 12 and so on, so that a cliff just past a power of two shows. */
static size_t next_size(size_t bytes) {
  if (bytes < 2) return bytes + 1;
  return (bytes & (bytes - 1)) == 0 ? bytes / 2 * 3 : bytes / 3 * 4;
}

/* `choice` is NAME to sweep the pattern's sizes, or NAME:BYTES for one. */
static void measure(const Pattern* patterns, const char* choice, int rank) {
  const size_t length = strcspn(choice, ":");
  const Pattern* pattern = patterns;
  while (pattern->name && (strlen(pattern->name) != length || strncmp(pattern->name, choice, length) != 0)) pattern++;
  require(pattern->name != NULL, "There is no such pattern. See bench/run --help.");

  size_t first = pattern->smallest, last = pattern->largest;
  if (choice[length] == ':') first = last = strtoul(choice + length + 1, NULL, 10);
  require(first >= pattern->smallest && last <= pattern->largest, "The size is out of the pattern's range.");
  for (size_t bytes = first; bytes <= last; bytes = next_size(bytes)) take_samples(pattern, bytes, rank);
}
