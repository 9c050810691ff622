// The harness of the MPI test programs, in C or C++. Each TEST runs on every rank, in the order written.
// Name tests on the command line to run only those. Define TEST_THREAD_LEVEL before this header to ask for threads.
#pragma once

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "random.h"
#include "registry.h"

#ifndef TEST_THREAD_LEVEL
#define TEST_THREAD_LEVEL MPI_THREAD_SINGLE
#endif

static int world_rank, world_size;
static const char* running_test = "start-up";

static inline void check_equal(long long found, long long expected, const char* text, const char* file, int line) {
  if (found == expected) return;
  fprintf(stderr, "%s:%d: rank %d of %d: %s: %s is %lld, not %lld\n", file, line, world_rank, world_size, running_test,
          text, found, expected);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static inline int class_of(int code) {
  int error_class = MPI_ERR_UNKNOWN;
  MPI_Error_class(code, &error_class);
  return error_class;
}

#define CHECK_EQ(found, expected) check_equal((long long)(found), (long long)(expected), #found, __FILE__, __LINE__)
#define CHECK(holds) check_equal(!!(holds), 1, #holds, __FILE__, __LINE__)

// Errors on the two predefined communicators are returned during `call`, and fatal again after it.
#define CHECK_FAILS(call, error_class)                                   \
  do {                                                                   \
    set_error_handler(MPI_ERRORS_RETURN);                                \
    check_equal(class_of(call), error_class, #call, __FILE__, __LINE__); \
    set_error_handler(MPI_ERRORS_ARE_FATAL);                             \
  } while (0)

static inline void set_error_handler(MPI_Errhandler handler) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
}

#ifndef TEST_NO_MAIN
int main(int argc, char** argv) {  // NOLINT(misc-definitions-in-headers): each program includes this once
  int provided = 0, ran = 0;
  MPI_Init_thread(&argc, &argv, TEST_THREAD_LEVEL, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &world_size);
  for (int i = 0; i < test_count; i++) {
    int chosen = argc == 1;
    for (int argument = 1; argument < argc; argument++) chosen |= strcmp(argv[argument], tests[i].name) == 0;
    if (!chosen) continue;
    running_test = tests[i].name;
    tests[i].run();
    MPI_Barrier(MPI_COMM_WORLD);
    ran++;
  }
  CHECK(ran > 0);
  return MPI_Finalize();
}
#endif
