// The children run this program too, and are told on the command line which test to take part in.
#include <dirent.h>
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/check.h"

static char* own_path(void) {
  static char path[PATH_MAX];
  CHECK(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
  return path;
}

static MPI_Comm parent(void) {
  MPI_Comm comm;
  MPI_Comm_get_parent(&comm);
  return comm;
}

// `hints` holds keys and values in turn, and then null. Gives the call's error class.
static int spawn_with(const char* const* hints, int count, MPI_Comm comm, MPI_Comm* children, int* codes) {
  MPI_Info info;
  MPI_Info_create(&info);
  for (; *hints; hints += 2) MPI_Info_set(info, hints[0], hints[1]);
  const int code =
      MPI_Comm_spawn(own_path(), (char*[]){(char*)running_test, NULL}, count, info, 0, comm, children, codes);
  MPI_Info_free(&info);
  return code;
}

static MPI_Comm spawn_children(int count, MPI_Comm comm) {
  MPI_Comm children;
  spawn_with((const char*[]){NULL}, count, comm, &children, MPI_ERRCODES_IGNORE);
  return children;
}

static int environment_says(const char* key, const char* expected) {
  char value[MPI_MAX_INFO_VAL];
  int flag = 0;
  MPI_Info_get_string(MPI_INFO_ENV, key, &(int){sizeof value}, value, &flag);
  return flag && strcmp(value, expected) == 0;
}

static int open_descriptors(void) {
  int count = 0;
  DIR* folder = opendir("/proc/self/fd");
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

TEST(parents_and_children_all_reach_each_other) {
  const int is_child = parent() != MPI_COMM_NULL;
  MPI_Comm inter = is_child ? parent() : spawn_children(2, MPI_COMM_WORLD), all;
  int rank = 0, size = 0, out[16], in[16];
  MPI_Intercomm_merge(inter, is_child, &all);
  MPI_Comm_rank(all, &rank);
  MPI_Comm_size(all, &size);
  CHECK_EQ(rank, is_child ? size - 2 + world_rank : world_rank);
  int flag = 0, *universe = NULL;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe, &flag);
  if (is_child) CHECK(*universe >= size);
  for (int i = 0; i < size; i++) out[i] = 16 * rank + i;
  MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, all);
  for (int i = 0; i < size; i++) CHECK_EQ(in[i], 16 * i + rank);
  MPI_Comm_disconnect(&all);
  MPI_Comm_disconnect(&inter);
  CHECK(parent() == MPI_COMM_NULL);
}

TEST(each_command_has_its_own_application_number) {
  MPI_Comm inter = parent();
  int flag = 0, *own_number = NULL, numbers[3], codes[3] = {1, 1, 1};
  if (inter != MPI_COMM_NULL) {
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &own_number, &flag);
    CHECK(environment_says("maxprocs", world_rank == 0 ? "1" : "2"));
    MPI_Allgather(own_number, 1, MPI_INT, NULL, 0, MPI_INT, inter);
  } else {
    char* arguments[] = {(char*)running_test, NULL};
    MPI_Comm_spawn_multiple(2, (char*[]){own_path(), own_path()}, (char**[]){arguments, arguments}, (int[]){1, 2},
                            (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0, MPI_COMM_WORLD, &inter, codes);
    MPI_Allgather(NULL, 0, MPI_INT, numbers, 1, MPI_INT, inter);
    CHECK(numbers[0] == 0 && numbers[1] == 1 && numbers[2] == 1);
    CHECK_EQ(codes[2], MPI_SUCCESS);
  }
  MPI_Comm_disconnect(&inter);
}

TEST(info_keys_shape_the_children) {
  const char* const hints[] = {"appnum",
                               "7",
                               "wdir",
                               "/usr",
                               "env",
                               "A=1\r\nB=x=y z",
                               "mpi_initial_errhandler",
                               "MPI_ERRORS_RETURN",
                               "mpi_memory_alloc_kinds",
                               "cuda,mpi:alloc_mem",
                               NULL};
  MPI_Comm inter = parent();
  if (inter == MPI_COMM_NULL) {
    spawn_with(hints, 1, MPI_COMM_WORLD, &inter, MPI_ERRCODES_IGNORE);
  } else {
    int flag = 0, *number = NULL;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &number, &flag);
    CHECK_EQ(*number, 7);
    CHECK(environment_says("wdir", "/usr") &&
          environment_says("mpi_memory_alloc_kinds", "mpi,system,cuda,rocm,mpi:alloc_mem"));
    CHECK(strcmp(getenv("A"), "1") == 0 && strcmp(getenv("B"), "x=y z") == 0);
    CHECK_EQ(class_of(MPI_Send(NULL, 0, MPI_INT, 99, 0, inter)), MPI_ERR_RANK);
  }
  MPI_Comm_disconnect(&inter);
}

TEST(a_soft_spawn_starts_the_largest_allowed_number) {
  const char* const allow_two[] = {"2,5", "-2:9:4", "10:1:-4, 1", "0:2"};
  MPI_Comm inter = parent();
  if (inter != MPI_COMM_NULL) return (void)MPI_Comm_disconnect(&inter);
  for (int i = 0; i < 4; i++) {
    int size = 0, codes[4];
    spawn_with((const char*[]){"soft", allow_two[i], NULL}, 4, MPI_COMM_WORLD, &inter, codes);
    MPI_Comm_remote_size(inter, &size);
    CHECK_EQ(size, 2);
    if (world_rank == 0) CHECK(codes[1] == MPI_SUCCESS && class_of(codes[2]) == MPI_ERR_SPAWN);
    MPI_Comm_disconnect(&inter);
  }
  CHECK_FAILS(spawn_with((const char*[]){"soft", "5:8", NULL}, 4, MPI_COMM_WORLD, &inter, NULL), MPI_ERR_SPAWN);
  CHECK_FAILS(spawn_with((const char*[]){"soft", "1:4:0", NULL}, 4, MPI_COMM_WORLD, &inter, NULL), MPI_ERR_INFO_VALUE);
}

enum { kLong = 1 << 20 };
static int words[kLong];

static void send_and_forget(MPI_Comm inter) {
  MPI_Request request;
  words[kLong - 1] = 5;
  MPI_Isend(words, kLong, MPI_INT, 0, 0, inter, &request);
  MPI_Request_free(&request);
}

TEST(disconnecting_completes_freed_requests) {
  const int is_child = parent() != MPI_COMM_NULL;
  if (world_rank > 0) return;
  MPI_Comm inter = is_child ? parent() : spawn_children(1, MPI_COMM_SELF);
  MPI_Request request;
  words[kLong - 1] = 0;
  if (is_child) {
    send_and_forget(inter);
  } else {
    MPI_Irecv(words, kLong, MPI_INT, 0, 0, inter, &request);
    MPI_Request_free(&request);
  }
  MPI_Comm_disconnect(&inter);
  CHECK_EQ(words[kLong - 1], 5);
}

TEST(a_child_that_finalizes_without_disconnecting_still_delivers) {
  if (parent() != MPI_COMM_NULL) return send_and_forget(parent());
  if (world_rank > 0) return;
  MPI_Comm inter = spawn_children(1, MPI_COMM_SELF);
  words[kLong - 1] = 0;
  usleep(100000);
  MPI_Recv(words, kLong, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
  CHECK_EQ(words[kLong - 1], 5);
  MPI_Comm_free(&inter);
}

TEST(children_start_on_the_named_host) {
  char name[MPI_MAX_PROCESSOR_NAME];
  MPI_Comm inter = parent();
  if (inter != MPI_COMM_NULL) {
    MPI_Get_processor_name(name, &(int){0});
    MPI_Bcast(name, sizeof name, MPI_CHAR, MPI_ROOT, inter);
  } else {
    const char* host = getenv("TEST_HOSTS") ? "host3" : "localhost";
    spawn_with((const char*[]){"host", host, NULL}, 1, MPI_COMM_WORLD, &inter, MPI_ERRCODES_IGNORE);
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, inter);
    CHECK_EQ(strcmp(name, "host3") == 0, getenv("TEST_HOSTS") != NULL);
  }
  MPI_Comm_disconnect(&inter);
}

TEST(a_missing_program_fails_on_every_rank) {
  MPI_Comm inter;
  int code = MPI_SUCCESS;
  CHECK_FAILS(MPI_Comm_spawn("./no such program", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter, &code),
              MPI_ERR_SPAWN);
  if (world_rank == 0) CHECK_EQ(class_of(code), MPI_ERR_SPAWN);
}

// SPAWN_ROUNDS=1000 makes this a soak test.
TEST(repeated_spawns_leak_no_descriptors) {
  MPI_Comm inter = parent();
  if (inter != MPI_COMM_NULL)
    MPI_Comm_disconnect(&inter);
  else if (world_rank == 0) {
    const char* asked = getenv("SPAWN_ROUNDS");
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, 1024});
    const int before = open_descriptors();
    for (int round = asked ? atoi(asked) : 30; round > 0; round--) {
      inter = spawn_children(1, MPI_COMM_SELF);
      MPI_Comm_disconnect(&inter);
    }
    CHECK(open_descriptors() < before + 20);
  }
}

// The child leaves its mark late, and the parent looks for it only as it exits.
static char mark[64];
static void expect_mark(void) {
  if (unlink(mark) != 0) _exit(3);
}

TEST(a_child_shares_memory_and_finalize_waits_for_it) {
  if (world_rank != 0) return;
  MPI_Comm other = parent() != MPI_COMM_NULL ? parent() : spawn_children(1, MPI_COMM_SELF);
  snprintf(mark, sizeof mark, "/tmp/tutti-mark-%d", getpid());
  MPI_Bcast(mark, sizeof mark, MPI_CHAR, other == parent() ? 0 : MPI_ROOT, other);
  if (other == parent()) {
    usleep(300000);
    fclose(fopen(mark, "w"));
    return;
  }
  char line[512];
  int pipes = 0;
  FILE* maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) pipes += strstr(line, "tutti-pair") != NULL;
  fclose(maps);
  CHECK(pipes > 0);
  atexit(expect_mark);
}
