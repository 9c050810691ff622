// Programs that hang, crash, or only look as if they hung.
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "tools/scenario.h"

static int value;
static const useconds_t kLongerThanAProof = 2000000;

SCENARIO(ring) {
  MPI_Recv(&value, 1, MPI_INT, (rank + 1) % size, 7, WORLD, IGNORE);  // @ring
}

SCENARIO(lock_cycle) {
  MPI_Win win;
  MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
  MPI_Barrier(WORLD);
  MPI_Win_lock(MPI_LOCK_SHARED, (rank + 1) % size, 0, win);  // @lock_cycle
}

SCENARIO(wrong_tag) {
  if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 8, WORLD);
  if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 7, WORLD, IGNORE);  // @wrong_tag
}

SCENARIO(large_sends) {
  static char data[4 << 20];
  MPI_Send(data, sizeof data, MPI_CHAR, 1 - rank, 0, WORLD);
}

SCENARIO(beside_a_busy_rank) {
  if (rank == 0) pause();
  MPI_Recv(&value, 1, MPI_INT, 3 - rank, 0, WORLD, IGNORE);
}

// The argument is how many calls come first, since a busy communicator runs its collectives in shared memory.
static void warm_up(void) {
  for (int i = 0; i < atoi(argument); i++) MPI_Barrier(WORLD);
}

SCENARIO(different_collectives) {
  warm_up();
  rank == 0 ? MPI_Barrier(WORLD) : MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
}

SCENARIO(different_roots) {
  warm_up();
  MPI_Bcast(&value, 1, MPI_INT, rank == 2 ? 1 : 0, WORLD);
}

SCENARIO(each_its_own_root) {
  warm_up();
  MPI_Bcast(&value, 1, MPI_INT, rank, WORLD);
}

SCENARIO(slow_sender) {
  if (rank == 0) sleep(atoi(argument));
  MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
}

static void* send_late(void* unused) {
  usleep(kLongerThanAProof);
  MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, WORLD);
  return unused;
}

SCENARIO(slow_thread) {
  pthread_t thread;
  pthread_create(&thread, NULL, send_late, NULL);
  MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
  pthread_join(thread, NULL);
}

static void* receive_in_vain(void* unused) {
  int received = 0;
  MPI_Recv(&received, 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
  return unused;
}

SCENARIO(all_threads_wait) {
  pthread_t thread;
  pthread_create(&thread, NULL, receive_in_vain, NULL);
  receive_in_vain(NULL);
}

static void* idle(void* unused) {
  pause();
  return unused;
}

static void start_idle_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, idle, NULL);
}

SCENARIO(thread_and_finalize) {
  start_idle_thread();
  if (rank == 0) *argument ? MPI_Barrier(WORLD) : MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, IGNORE);  // @forsaken
}

SCENARIO(thread_and_cycle) {
  start_idle_thread();
  MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE);  // @likely
}

SCENARIO(polls_in_vain) {
  MPI_Request request;
  MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
  for (int done = 0; !done; usleep(2000)) MPI_Test(&request, &done, IGNORE);  // @in_vain
}

SCENARIO(polls_while_computing) {
  for (const double end = MPI_Wtime() + 9; MPI_Wtime() < end;) {
    MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &value, IGNORE);
    for (volatile int step = 0; step < 100000; step++) continue;
  }
}

int receive_in_library(int source);

SCENARIO(inside_a_library) {
  value = receive_in_library(1 - rank);  // @library_call
}

SCENARIO(lone_fence) {
  MPI_Win win;
  MPI_File file;
  MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_set_name(win, "halo");
  MPI_File_open(WORLD, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  rank == 0 ? MPI_Win_fence(0, win) : MPI_File_close(&file);
}

SCENARIO(three_states) {
  MPI_Barrier(WORLD);
  if (rank == 0) {
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF) continue;
    for (int other = 1; other < size; other++) MPI_Send(&value, 1, MPI_INT, other, 5, WORLD);
    return;
  }
  for (int found = rank != 1; !found; usleep(1000)) MPI_Iprobe(0, 5, WORLD, &found, IGNORE);  // @polling
  MPI_Recv(&value, 1, MPI_INT, 0, 5, WORLD, IGNORE);                                          // @waiting
}

SCENARIO(outlive_a_host) {
  MPI_Comm survivors;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Barrier(WORLD);
  if (rank == 0 && system(argument) != 0) MPI_Abort(WORLD, 2);
  while (MPI_Barrier(WORLD) == MPI_SUCCESS) continue;
  MPIX_Comm_revoke(WORLD);
  MPIX_Comm_shrink(WORLD, &survivors);
  MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, survivors);
  if (rank == 0) printf("the survivors' ranks add up to %d\n", value);
}

SCENARIO(never_ends) {
  if (rank == 0) pause();
  MPI_Recv(&value, 1, MPI_INT, 0, 5, WORLD, IGNORE);  // @never_ends
}

__attribute__((noinline, no_sanitize("undefined"))) static void write_to(volatile int* place) {
  *place = 1;  // @fault
}

SCENARIO(crash) {
  if (rank == 1) write_to((int*)(size_t)(8 * size));  // @crash
  MPI_Barrier(WORLD);
}

// By the last send the pair has a ring, and the send takes its shortcut.
SCENARIO(crash_in_send) {
  for (int i = 0; i < 500; ++i) {
    if (rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Ssend(&value, 1, MPI_INT, 0, 0, WORLD);
  }
  if (rank == 1) MPI_Send((int*)(size_t)(8 * size), 1, MPI_INT, 0, 0, WORLD);
  MPI_Barrier(WORLD);
}

static void leave_quietly(int number) { _exit(number); }

SCENARIO(own_handler) {
  signal(SIGSEGV, leave_quietly);
  raise(SIGSEGV);
}

SCENARIO(use_all_memory) {
  for (int i = 0; rank == 1 && i < 256; i++) {
    volatile char* block = malloc(1 << 20);
    for (int page = 0; page < 256; page++) block[page * 4096] = 1;
  }
  MPI_Barrier(WORLD);
}
