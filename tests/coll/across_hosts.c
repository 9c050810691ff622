// What crosses the network on eight hosts of eight ranks, which lie in blocks.
#include "support/check.h"

enum { RANKS = 64, PER_HOST = 8 };
#define WORLD MPI_COMM_WORLD

static long long messages_to_other_hosts(void) {
  static MPI_T_pvar_session session;
  static MPI_T_pvar_handle handle;
  static int count;
  if (count == 0) {
    int index = 0;

    MPI_T_init_thread(MPI_THREAD_SINGLE, &index);
    MPI_T_pvar_session_create(&session);
    CHECK_EQ(MPI_T_pvar_get_index("tcp_messages_sent", MPI_T_PVAR_CLASS_COUNTER, &index), MPI_SUCCESS);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count);
    MPI_T_pvar_start(session, handle);
  }
  long long sent = 0;
  MPI_T_pvar_read(session, handle, &sent);
  return sent;
}

TEST(a_short_alltoall_sends_one_message_for_each_pair_of_hosts) {
  long long out[RANKS], in[RANKS], sent = -messages_to_other_hosts();
  for (int rank = 0; rank < RANKS; rank++) out[rank] = world_rank * RANKS + rank;
  MPI_Alltoall(out, 1, MPI_LONG_LONG, in, 1, MPI_LONG_LONG, WORLD);
  sent += messages_to_other_hosts();
  for (int rank = 0; rank < RANKS; rank++) CHECK_EQ(in[rank], rank * RANKS + world_rank);
  MPI_Allreduce(MPI_IN_PLACE, &sent, 1, MPI_LONG_LONG, MPI_SUM, WORLD);
  CHECK_EQ(sent, 56);
}

static int edges_between_hosts(const int* dims, int reorder) {
  const int periods[3] = {0};
  MPI_Comm grid;
  int edges = 0, mapped = 0, hosts[RANKS], own_host = world_rank / PER_HOST;
  MPI_Cart_map(WORLD, 3, dims, periods, &mapped);
  MPI_Cart_create(WORLD, 3, dims, periods, reorder, &grid);
  if (grid != MPI_COMM_NULL) {
    int rank = 0, below = 0, above = 0;
    MPI_Comm_rank(grid, &rank);
    CHECK_EQ(rank, reorder ? mapped : world_rank);
    MPI_Allgather(&own_host, 1, MPI_INT, hosts, 1, MPI_INT, grid);
    for (int side = 0; side < 3; side++) {
      MPI_Cart_shift(grid, side, 1, &below, &above);
      edges += above != MPI_PROC_NULL && hosts[above] != own_host;
    }
    MPI_Comm_free(&grid);
  }
  MPI_Allreduce(MPI_IN_PLACE, &edges, 1, MPI_INT, MPI_SUM, WORLD);
  return edges;
}

TEST(reordering_keeps_neighbours_on_one_host) {
  CHECK_EQ(edges_between_hosts((int[]){4, 4, 4}, 0), 64);
  CHECK_EQ(edges_between_hosts((int[]){4, 4, 4}, 1), 48);  // cubes of eight, which is the least
  CHECK(edges_between_hosts((int[]){7, 1, 9}, 1) < edges_between_hosts((int[]){7, 1, 9}, 0));
}
