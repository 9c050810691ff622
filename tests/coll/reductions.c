// Reductions against serial models: exact sums, an operation that does not commute, and the bits of inexact sums.
#include <limits.h>

#include "coll/forms.h"

#define WORLD MPI_COMM_WORLD

// An int stands for the map x -> a x + b on 16 bits. Composing maps is associative and does not commute.
static int compose(int first, int second) {
  unsigned a = (unsigned)first >> 16, b = first & 0xffff, c = (unsigned)second >> 16, d = second & 0xffff;
  return (int)((a * c) << 16 | ((b * c + d) & 0xffff));
}

static void compose_all(void* in, void* in_out, int* count, MPI_Datatype* type) {
  MPI_Aint lower_bound, extent;
  MPI_Type_get_extent(*type, &lower_bound, &extent);
  long stride = extent / (long)sizeof(int);
  for (long i = 0; i < *count * stride; i += stride) ((int*)in_out)[i] = compose(((int*)in)[i], ((int*)in_out)[i]);
}

static MPI_Op op;

static int operand(int rank, long index) { return item(rank, 0, index) | 1 << 16; }

static void check_result(Ints result, long first, long count, int ranks) {
  for (long i = 0; i < count; i++) {
    int expected = operand(0, first + i);
    for (int rank = 1; rank < ranks; rank++) {
      expected = op == MPI_SUM ? expected + operand(rank, first + i) : compose(expected, operand(rank, first + i));
    }
    CHECK_EQ(*at(result, i), expected);
  }
}

typedef struct {
  Ints in, out;
  const void* sent;
} Operands;

// Every rank must use the same datatype, so the trial decides the stride.
static Operands make_operands(long count, int in_place) {
  int stride = 1 + (trial % 4 == 0);
  Operands made = {make_ints(count, stride), make_ints(count, stride), NULL};
  for (long i = 0; i < count; i++) *at(in_place ? made.out : made.in, i) = operand(world_rank, i);
  made.sent = in_place ? MPI_IN_PLACE : made.in.memory;
  return made;
}

static void free_operands(Operands operands) {
  free_ints(operands.in);
  free_ints(operands.out);
}

static void for_both_operations(int largest_count, void (*run)(Case)) {
  op = MPI_SUM;
  for_each_case(largest_count, run);
  MPI_Op_create(compose_all, 0, &op);
  for_each_case(largest_count, run);
  MPI_Op_free(&op);
}

static void allreduce(Case c) {
  Operands v = make_operands(c.count, c.in_place);
  RUN(Allreduce, Iallreduce, v.sent, v.out.memory, c.count, v.in.type, op, WORLD);
  check_result(v.out, 0, c.count, world_size);
  free_operands(v);
}
TEST(allreduce_combines_in_rank_order) { for_both_operations(500000 / world_size, allreduce); }

static void reduce(Case c) {
  int is_root = world_rank == c.root;
  Operands v = make_operands(c.count, c.in_place && is_root);
  RUN(Reduce, Ireduce, v.sent, is_root ? v.out.memory : NULL, c.count, v.in.type, op, c.root, WORLD);
  if (is_root) check_result(v.out, 0, c.count, world_size);
  free_operands(v);
}
TEST(reduce_combines_in_rank_order_at_any_root) { for_both_operations(500000 / world_size, reduce); }

static void scans(Case c) {
  Operands v = make_operands(c.count, c.in_place);
  RUN(Scan, Iscan, v.sent, v.out.memory, c.count, v.in.type, op, WORLD);
  check_result(v.out, 0, c.count, world_rank + 1);
  free_operands(v);

  v = make_operands(c.count, c.in_place);
  RUN(Exscan, Iexscan, v.sent, v.out.memory, c.count, v.in.type, op, WORLD);
  if (world_rank > 0) check_result(v.out, 0, c.count, world_rank);
  if (world_rank == 0 && c.count > 0) CHECK_EQ(*at(v.out, 0), c.in_place ? operand(0, 0) : UNTOUCHED);
  free_operands(v);
}
TEST(scans_combine_the_lower_ranks) { for_both_operations(20000, scans); }

static void reduce_scatters(Case c) {
  Operands v = make_operands((long)c.count * world_size, c.in_place);
  RUN(Reduce_scatter_block, Ireduce_scatter_block, v.sent, v.out.memory, c.count, v.in.type, op, WORLD);
  check_result(v.out, (long)c.count * world_rank, c.count, world_size);
  free_operands(v);

  int counts[MAX_RANKS], total = 0, first = 0;
  for (int rank = 0; rank < world_size; rank++) {
    if (rank == world_rank) first = total;
    counts[rank] = c.count * ((rank + trial) % 3);
    total += counts[rank];
  }
  v = make_operands(total, c.in_place);
  RUN(Reduce_scatter, Ireduce_scatter, v.sent, v.out.memory, counts, v.in.type, op, WORLD);
  check_result(v.out, first, counts[world_rank], world_size);
  if (c.in_place && counts[world_rank] < total) CHECK_EQ(*at(v.out, total - 1), operand(world_rank, total - 1));
  free_operands(v);
}
TEST(reduce_scatter_gives_each_rank_its_part) { for_both_operations(5000, reduce_scatters); }

TEST(vectors_too_long_for_one_slice_are_reduced_whole) {
  if (world_size != 3) return;
  const int count = (2 << 20) + 5;
  op = MPI_SUM;
  form = NONBLOCKING;
  for (int in_place = 0; in_place < 2; in_place++) {
    trial = 3 + in_place;
    allreduce((Case){.count = count, .in_place = in_place});
    scans((Case){.count = count, .in_place = !in_place});
    reduce_scatters((Case){.count = count / world_size + 1, .in_place = !in_place});
  }
}

// Terms of very different sizes, so that any other grouping rounds differently.
static double term(int rank, long index) {
  uint64_t state = (uint64_t)index * MAX_RANKS + rank;
  return ((double)random_below(&state, 1ULL << 53) - 0x1p52) / (double)(1ULL << random_below(&state, 30));
}

// The order that the manual gives: pair the first ranks until a power of two is left, then pair level by level.
static double documented_sum(double* terms, int count) {
  int leaves = 1;
  while (2 * leaves <= count) leaves *= 2;
  for (int leaf = 0, pairs = count - leaves; leaf < leaves; leaf++) {
    terms[leaf] = leaf < pairs ? terms[2 * leaf] + terms[2 * leaf + 1] : terms[leaf + pairs];
  }
  for (; leaves > 1; leaves /= 2) {
    for (int i = 0; i < leaves / 2; i++) terms[i] = terms[2 * i] + terms[2 * i + 1];
  }
  return terms[0];
}

static void check_bits(const double* sums, long first, long count) {
  for (long i = 0; i < count; i++) {
    double terms[MAX_RANKS];
    for (int rank = 0; rank < world_size; rank++) terms[rank] = term(rank, first + i);
    CHECK(sums[i] == documented_sum(terms, world_size));
  }
}

static void sum_doubles(Case c) {
  double *terms = malloc(sizeof(double) * (c.count + 1)), *sums = malloc(sizeof(double) * (c.count + 1));
  for (int i = 0; i < c.count; i++) terms[i] = term(world_rank, i);
  RUN(Allreduce, Iallreduce, terms, sums, c.count, MPI_DOUBLE, MPI_SUM, WORLD);
  check_bits(sums, 0, c.count);
  int share = c.count / world_size;
  RUN(Reduce_scatter_block, Ireduce_scatter_block, terms, sums, share, MPI_DOUBLE, MPI_SUM, WORLD);
  check_bits(sums, (long)share * world_rank, share);
  RUN(Reduce, Ireduce, terms, sums, c.count, MPI_DOUBLE, MPI_SUM, c.root, WORLD);
  if (world_rank == c.root) check_bits(sums, 0, c.count);
  free(terms);
  free(sums);
}
TEST(a_sum_has_the_same_bits_at_any_count_and_from_any_call) { for_each_case(40000, sum_doubles); }

// A scan adds up the largest subtrees before a rank, from the left, and then the rank's own term.
static double documented_scan(long index) {
  int leaves = 1;
  while (2 * leaves <= world_size) leaves *= 2;
  const int pairs = world_size - leaves, leaf = world_rank < 2 * pairs ? world_rank / 2 : world_rank - pairs;
  double sum = 0, terms[MAX_RANKS];
  int next = 0;
  for (int width = leaves, first = 0; width > 0; first += leaf & width, width /= 2) {
    if ((leaf & width) == 0) continue;
    for (int i = 0; i < width; i++) {
      terms[i] = term(next++, index);
      if (first + i < pairs) terms[i] += term(next++, index);
    }
    sum += documented_sum(terms, width);
  }
  for (; next <= world_rank; next++) sum += term(next, index);
  return sum;
}

TEST(a_scan_has_the_same_bits_at_any_count) {
  static double sums[5001];
  for (int count = 1; count <= 5001; count += 2500) {
    for (int i = 0; i < count; i++) sums[i] = term(world_rank, i);
    MPI_Scan(MPI_IN_PLACE, sums, count, MPI_DOUBLE, MPI_SUM, WORLD);
    for (int i = 0; i < count; i++) CHECK(sums[i] == documented_scan(i));
  }
}

TEST(a_sum_that_cancels_has_the_same_bits_on_every_rank) {
  const double cycle[] = {1e16, 1, -1e16, 1};
  double terms[MAX_RANKS], sum;
  for (int rank = 0; rank < world_size; rank++) terms[rank] = cycle[rank % 4];
  MPI_Allreduce(&terms[world_rank], &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  CHECK(sum == documented_sum(terms, world_size));
}

TEST(unsigned_types_compare_as_unsigned) {
  const MPI_Datatype types[] = {MPI_UNSIGNED_CHAR, MPI_UNSIGNED_SHORT,     MPI_UNSIGNED,
                                MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT8_T,
                                MPI_UINT16_T,      MPI_UINT32_T,           MPI_UINT64_T};
  static unsigned char mine[1027 * 8], least[1027 * 8], greatest[1027 * 8];
  memset(mine, world_rank == 0 ? 0 : UCHAR_MAX, sizeof mine);
  for (size_t t = 0; t < sizeof types / sizeof *types; t++) {
    for (int count = 1; count <= 1027; count += 1026) {
      int size;
      MPI_Type_size(types[t], &size);
      MPI_Allreduce(mine, least, count, types[t], MPI_MIN, WORLD);
      MPI_Allreduce(mine, greatest, count, types[t], MPI_MAX, WORLD);
      for (int i = 0; i < count * size; i++) {
        CHECK_EQ(least[i], 0);
        CHECK_EQ(greatest[i], world_size > 1 ? UCHAR_MAX : 0);
      }
    }
  }
}

TEST(pairs_with_padding_are_cut_between_elements) {
  enum { COUNT = 20001 };
  static struct {
    double value;
    int rank;
  } mine[COUNT], best[COUNT];
  for (int i = 0; i < COUNT; i++) {
    mine[i].value = i % world_size == world_rank ? i + 1 : 0;
    mine[i].rank = world_rank;
  }
  MPI_Allreduce(mine, best, COUNT, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
  for (int i = 0; i < COUNT; i++) CHECK(best[i].value == i + 1 && best[i].rank == i % world_size);
}

static void add_rows(void* in, void* in_out, int* count, MPI_Datatype* type) {
  int size;
  MPI_Type_size(*type, &size);
  for (long i = 0; i < *count * (size / (long)sizeof(int)); i++) ((int*)in_out)[i] += ((int*)in)[i];
}

TEST(a_users_operation_gets_whole_elements_of_any_size) {
  MPI_Op add;
  MPI_Op_create(add_rows, 1, &add);
  op = MPI_SUM;
  for (int row = 3; row < 50000; row *= 11) {
    MPI_Datatype type;
    MPI_Type_contiguous(row, MPI_INT, &type);
    MPI_Type_commit(&type);
    int count = 1 + 100000 / row;
    Ints sums = make_ints((long)row * count, 1);
    for (long i = 0; i < sums.count; i++) *at(sums, i) = operand(world_rank, i);
    MPI_Allreduce(MPI_IN_PLACE, sums.memory, count, type, add, WORLD);
    check_result(sums, 0, sums.count, world_size);
    free_ints(sums);
    MPI_Type_free(&type);
  }
  MPI_Op_free(&add);
}
