// Collectives between two groups of different sizes. Blocks are named by world ranks.
#include "coll/forms.h"

static MPI_Comm inter;
static int in_first_group, rank, size, remote_size;

static int remote(int remote_rank) { return in_first_group ? size + remote_rank : remote_rank; }

static void for_each_intercomm_case(void (*run)(Case)) {
  MPI_Comm group;
  int first_size = world_size / 2;
  in_first_group = world_rank < first_size;
  MPI_Comm_split(MPI_COMM_WORLD, in_first_group, 0, &group);
  MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, in_first_group ? first_size : 0, 0, &inter);
  MPI_Comm_rank(inter, &rank);
  MPI_Comm_size(inter, &size);
  MPI_Comm_remote_size(inter, &remote_size);
  for_each_case(13000, run);
  MPI_Comm_free(&inter);
  MPI_Comm_free(&group);
}

static int root_argument(int world_root) {
  if (world_root == world_rank) return MPI_ROOT;
  int remote_rank = world_root - remote(0);
  return remote_rank >= 0 && remote_rank < remote_size ? remote_rank : MPI_PROC_NULL;
}

static void check_remote_sums(Ints sums, long first, long count) {
  for (long i = 0; i < count; i++) {
    int expected = 0;
    for (int other = 0; other < remote_size; other++) expected += item(remote(other), 0, first + i);
    CHECK_EQ(*at(sums, i), expected);
  }
}

static void rooted(Case c) {
  int root = root_argument(c.root);
  Ints one = make_ints(c.count, c.send_stride), all = make_ints((long)c.count * remote_size, c.receive_stride);
  if (root == MPI_ROOT) fill_block(one, 0, c.count, c.root, 0);
  RUN(Bcast, Ibcast, one.memory, c.count, one.type, root, inter);
  if (root >= 0) check_block(one, 0, c.count, c.root, 0);

  fill_block(one, 0, c.count, world_rank, 0);
  RUN(Gather, Igather, one.memory, c.count, one.type, all.memory, c.count, all.type, root, inter);
  for (int other = 0; other < remote_size && root == MPI_ROOT; other++) {
    check_block(all, (long)other * c.count, c.count, remote(other), 0);
    fill_block(all, (long)other * c.count, c.count, c.root, remote(other));
  }
  RUN(Scatter, Iscatter, all.memory, c.count, all.type, one.memory, c.count, one.type, root, inter);
  if (root >= 0) check_block(one, 0, c.count, c.root, world_rank);
  free_ints(one);
  free_ints(all);
}
TEST(a_root_moves_data_to_and_from_the_other_group) { for_each_intercomm_case(rooted); }

static void exchanges(Case c) {
  // The groups send blocks of different sizes.
  int sent = c.count + in_first_group, received = c.count + !in_first_group;
  Ints out = make_ints((long)sent * remote_size, c.send_stride),
       in = make_ints((long)received * remote_size, c.receive_stride);
  RUN(Barrier, Ibarrier, inter);
  fill_block(out, 0, sent, world_rank, 0);
  RUN(Allgather, Iallgather, out.memory, sent, out.type, in.memory, received, in.type, inter);
  for (int other = 0; other < remote_size; other++) {
    check_block(in, (long)other * received, received, remote(other), 0);
    fill_block(out, (long)other * sent, sent, world_rank, remote(other));
  }
  RUN(Alltoall, Ialltoall, out.memory, sent, out.type, in.memory, received, in.type, inter);
  for (int other = 0; other < remote_size; other++)
    check_block(in, (long)other * received, received, remote(other), world_rank);
  free_ints(out);
  free_ints(in);
}
TEST(groups_exchange_blocks) { for_each_intercomm_case(exchanges); }

static void reductions(Case c) {
  int total = c.count * size * remote_size, share = total / size, root = root_argument(c.root);
  Ints terms = make_ints(total, 1), sums = make_ints(total, 1);
  fill_block(terms, 0, total, world_rank, 0);
  RUN(Reduce, Ireduce, terms.memory, sums.memory, total, MPI_INT, MPI_SUM, root, inter);
  if (root == MPI_ROOT) check_remote_sums(sums, 0, total);
  // Those that only stand by may name any datatype, and mpi4py names MPI_BYTE.
  MPI_Reduce(terms.memory, sums.memory, root == MPI_PROC_NULL ? 0 : total, root == MPI_PROC_NULL ? MPI_BYTE : MPI_INT,
             MPI_SUM, root, inter);
  RUN(Reduce_scatter_block, Ireduce_scatter_block, terms.memory, sums.memory, share, MPI_INT, MPI_SUM, inter);
  check_remote_sums(sums, (long)rank * share, share);
  RUN(Allreduce, Iallreduce, terms.memory, sums.memory, total, MPI_INT, MPI_SUM, inter);
  check_remote_sums(sums, 0, total);
  free_ints(terms);
  free_ints(sums);
}
TEST(each_group_gets_the_other_groups_result) { for_each_intercomm_case(reductions); }

static void refusals(Case c) {
  MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
  CHECK_EQ(class_of(MPI_Scan(&c.count, &c.root, 1, MPI_INT, MPI_SUM, inter)), MPI_ERR_COMM);
  CHECK_EQ(class_of(MPI_Allreduce(MPI_IN_PLACE, &c.root, 1, MPI_INT, MPI_SUM, inter)), MPI_ERR_BUFFER);
  CHECK_EQ(class_of(MPI_Bcast(&c.root, 1, MPI_INT, remote_size, inter)), MPI_ERR_ROOT);
}
TEST(scans_and_working_in_place_are_refused) { for_each_intercomm_case(refusals); }
