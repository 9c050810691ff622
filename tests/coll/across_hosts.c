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

TEST(short_blocks_of_any_size_cross_by_host) {
  int counts[RANKS], starts[RANKS], out[2 * RANKS], in[2 * RANKS], ones[RANKS];
  for (int rank = 0; rank < RANKS; rank++) {
    counts[rank] = (rank + world_rank) % 3, starts[rank] = 2 * rank, ones[rank] = 1;
    out[starts[rank]] = out[starts[rank] + 1] = world_rank * RANKS + rank;
  }
  double terms[RANKS], sum = 0;
  for (int rank = 0; rank < RANKS; rank++) terms[rank] = 1;
  for (int call = 0; call < 5; call++) {
    long long sent = -messages_to_other_hosts();
    const int own = (world_rank + 9) % 3;
    if (call == 0) MPI_Alltoallv(out, counts, starts, MPI_INT, in, counts, starts, MPI_INT, WORLD);
    for (int rank = 0; rank < RANKS && call == 0; rank++)
      CHECK(counts[rank] == 0 || in[starts[rank]] == rank * RANKS + world_rank);
    if (call == 1) MPI_Gatherv(out, own, MPI_INT, in, counts, starts, MPI_INT, 9, WORLD);
    for (int rank = 0; rank < RANKS && call == 1 && world_rank == 9; rank++)
      CHECK(counts[rank] == 0 || in[starts[rank]] == rank * RANKS);
    if (call == 2) MPI_Scatterv(out, counts, starts, MPI_INT, in, own, MPI_INT, 9, WORLD);
    if (call == 2 && own > 0) CHECK_EQ(in[own - 1], 9 * RANKS + world_rank);
    if (call == 3) MPI_Scan(terms, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    if (call == 4) MPI_Reduce_scatter(terms, &sum, ones, MPI_DOUBLE, MPI_SUM, WORLD);
    if (call >= 3) CHECK_EQ(sum, call == 3 ? world_rank + 1 : RANKS);
    sent += messages_to_other_hosts();
    MPI_Allreduce(MPI_IN_PLACE, &sent, 1, MPI_LONG_LONG, MPI_SUM, WORLD);
    CHECK(sent <= (call == 1 || call == 2 ? 7 : 24));
  }
}

TEST(a_split_sorts_by_key_whatever_the_pattern) {
  for (int pattern = 0; pattern < 24; pattern++) {
    int color[RANKS], key[RANKS], expected = 0, size = 0, found = 0;
    for (int rank = 0; rank < RANKS; rank++) {
      const int scrambled = (rank * rank * 37 + pattern) % 23;
      color[rank] = (int[]){0, rank % 2, rank / 5, rank % 9, scrambled % 3, rank % 7 ? 1 : MPI_UNDEFINED}[pattern % 6];
      key[rank] = (int[]){0, -rank, scrambled, rank % 8}[pattern / 6];
    }
    MPI_Comm part;
    MPI_Comm_split(WORLD, color[world_rank], key[world_rank], &part);
    CHECK_EQ(part == MPI_COMM_NULL, color[world_rank] == MPI_UNDEFINED);
    if (part == MPI_COMM_NULL) continue;
    for (int rank = 0; rank < RANKS; rank++) {
      if (color[rank] != color[world_rank]) continue;
      size++;
      expected += key[rank] < key[world_rank] || (key[rank] == key[world_rank] && rank < world_rank);
    }
    MPI_Scan((int[]){1}, &found, 1, MPI_INT, MPI_SUM, part);
    CHECK_EQ(found, expected + 1);
    MPI_Comm_size(part, &found);
    CHECK_EQ(found, size);
    MPI_Comm_free(&part);
  }
}

// Eight rings, each with one rank of every host.
TEST(reordering_puts_each_ring_of_a_graph_on_one_host) {
  const int next = (world_rank + PER_HOST) % RANKS, last = (world_rank + RANKS - PER_HOST) % RANKS,
            weight = world_rank + 1;
  int index[RANKS], edges[2 * RANKS];
  for (int node = 0, end = 0; node < RANKS; index[node++] = end) {
    edges[end++] = (node + PER_HOST) % RANKS;
    edges[end++] = (node + RANKS - PER_HOST) % RANKS;
  }
  MPI_Comm graphs[3];
  MPI_Graph_create(WORLD, RANKS, index, edges, 1, &graphs[0]);
  MPI_Dist_graph_create(WORLD, 1, &world_rank, (int[]){1}, &next, &weight, MPI_INFO_NULL, 1, &graphs[1]);
  MPI_Dist_graph_create_adjacent(WORLD, 1, &last, (int[]){last + 1}, 1, &next, &weight, MPI_INFO_NULL, 1, &graphs[2]);
  for (int kind = 0; kind < 3; kind++) {
    int theirs[2], rank = 0, source = 0, destination = 0, weights[2];
    MPI_Neighbor_allgather(&world_rank, 1, MPI_INT, theirs, 1, MPI_INT, graphs[kind]);
    CHECK_EQ(theirs[0] / PER_HOST, world_rank / PER_HOST);
    MPI_Comm_rank(graphs[kind], &rank);
    if (kind > 0) MPI_Dist_graph_neighbors(graphs[kind], 1, &source, &weights[0], 1, &destination, &weights[1]);
    if (kind > 0) CHECK(destination == (rank + PER_HOST) % RANKS && weights[1] == rank + 1 && weights[0] == source + 1);
    MPI_Comm_free(&graphs[kind]);
  }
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
