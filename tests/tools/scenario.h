// The harness of programs that go wrong on purpose. The first argument names the SCENARIO to run.
// A comment such as "// @name" marks a line that a test expects to see in a report.
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/registry.h"

#define SCENARIO TEST
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, size;
static const char* argument = "";

int main(int argc, char** argv) {  // NOLINT(misc-definitions-in-headers): each program includes this once
  int provided = 0, index = 0;
  while (index < test_count && (argc < 2 || strcmp(argv[1], tests[index].name) != 0)) index++;
  if (index == test_count) return 2;
  if (argc > 2) argument = argv[2];
  MPI_Init_thread(&argc, &argv, strstr(argv[1], "thread") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  tests[index].run();
  MPI_Finalize();  // @finalize
  if (rank == 0) puts("finished");
  return 0;
}
