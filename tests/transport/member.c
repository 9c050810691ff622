// What the tests on several hosts run. Each names the parts that it wants.
#include <arpa/inet.h>
#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/check.h"
#include "support/pattern.h"

TEST(talk) {
  enum { kSize = 200000 };
  unsigned char* out = new_pattern(kSize, world_rank);
  unsigned char* in = malloc(kSize);
  for (int step = 1; step < world_size; step++) {
    const int to = (world_rank + step) % world_size, from = (world_rank + world_size - step) % world_size;
    MPI_Sendrecv(out, kSize, MPI_BYTE, to, 0, in, kSize, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(matching_bytes(in, kSize, from), kSize);
  }
  free(in);
  free(out);
}

// The pause lets further cards come up.
TEST(talk_at_length) {
  enum { kSize = 4 << 20 };
  unsigned char* out = new_pattern(kSize, world_rank);
  unsigned char* in = malloc(kSize);
  const int other = (world_rank + world_size / 2) % world_size;
  for (int round = 0; round < 6; round++) {
    MPI_Sendrecv(out, kSize, MPI_BYTE, other, 0, memset(in, 0, kSize), kSize, MPI_BYTE, other, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    CHECK_EQ(matching_bytes(in, kSize, other), kSize);
    if (round < 3) usleep(400000);
  }
  free(in);
  free(out);
}

// The second time, other pages lie at the same address.
TEST(get_from_a_dynamic_window) {
  enum { kSize = 3 << 20 };
  MPI_Win window;
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  unsigned char *own = NULL, *in = malloc(kSize);
  for (int round = 0; round < 2; round++) {
    own = mmap(own, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (own ? MAP_FIXED : 0), -1, 0);
    MPI_Win_attach(window, memset(own, round + 1, kSize), kSize);
    MPI_Aint address = (MPI_Aint)own;
    MPI_Sendrecv_replace(&address, 1, MPI_AINT, !world_rank, 0, !world_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Win_fence(0, window);
    MPI_Get(in, kSize, MPI_BYTE, !world_rank, address, kSize, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    CHECK_EQ(memcmp(in, own, kSize), 0);
    MPI_Win_detach(window, own);
  }
  free(in);
  MPI_Win_free(&window);
}

TEST(print_sockets) {
  for (int descriptor = 0; descriptor < 256; descriptor++) {
    union {
      struct sockaddr any;
      struct sockaddr_in v4;
      struct sockaddr_in6 v6;
    } address;
    socklen_t size = sizeof address;
    if (getsockname(descriptor, &address.any, &size) != 0) continue;
    const int family = address.any.sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    if (getpeername(descriptor, &address.any, &size) != 0) {
      printf("port %d\n", ntohs(family == AF_INET ? address.v4.sin_port : address.v6.sin6_port));
      continue;
    }
    char text[INET6_ADDRSTRLEN];
    inet_ntop(family, family == AF_INET ? (void*)&address.v4.sin_addr : &address.v6.sin6_addr, text, sizeof text);
    printf("peer %s\n", strncmp(text, "::ffff:", 7) == 0 ? text + 7 : text);
  }
}

TEST(libfabric_is_not_loaded) { CHECK(!dlopen("libfabric.so.1", RTLD_LAZY | RTLD_NOLOAD)); }

// Some of libfabric's providers take this one, and the signals of a crash, which Tutti handles itself.
TEST(signals_are_left_alone) { CHECK(signal(SIGTERM, SIG_DFL) == SIG_DFL); }
