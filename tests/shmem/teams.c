// Teams, their contexts and collectives, on six PEs.
#include <complex.h>

#include "shmem/pes.h"

static shmem_team_t split(shmem_team_t parent, int start, int stride, int size) {
  shmem_team_t team = SHMEM_TEAM_WORLD;
  CHECK_EQ(shmem_team_split_strided(parent, start, stride, size, NULL, 0, &team) != 0, parent == SHMEM_TEAM_INVALID);
  return team;
}

// `members` has a digit for each world PE of the team, in order.
static void check_members(shmem_team_t team, const char* members) {
  const char* own = strchr(members, '0' + me);
  CHECK_EQ(shmem_team_my_pe(team), own ? own - members : -1);
  if (!own) return;
  static char digit, digits[7];
  memset(digits, 0, sizeof digits);
  digit = (char)('0' + me);
  shmem_fcollect(team, digits, &digit, 1);
  CHECK_EQ(strcmp(digits, members), 0);
  for (int pe = 0; members[pe]; pe++) CHECK_EQ(shmem_team_translate_pe(team, pe, SHMEM_TEAM_WORLD), members[pe] - '0');
}

TEST(a_stride_counts_in_the_parent_and_may_be_negative) {
  shmem_team_t even = split(SHMEM_TEAM_WORLD, 0, 2, 3), reversed = split(SHMEM_TEAM_WORLD, 3, -1, 4);
  check_members(even, "024");
  check_members(split(even, 0, 2, 2), "04");
  check_members(reversed, "3210");
  check_members(split(reversed, 0, 2, 2), "31");
  check_members(split(SHMEM_TEAM_WORLD, 5, 0, 1), "5");
  shmem_team_destroy(even);
  shmem_team_destroy(reversed);
  CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 2, 4, NULL, 0, &even) != 0 && even == SHMEM_TEAM_INVALID);
}

TEST(a_grid_may_have_a_short_last_row) {
  shmem_team_t row, column;
  shmem_team_config_t config = {3};
  shmem_team_split_2d(SHMEM_TEAM_WORLD, 4, &config, SHMEM_TEAM_NUM_CONTEXTS, &row, NULL, 0, &column);
  check_members(row, me < 4 ? "0123" : "45");
  check_members(column, (const char*[]){"04", "15", "2", "3"}[me % 4]);
  config.num_contexts = 0;
  shmem_team_get_config(row, SHMEM_TEAM_NUM_CONTEXTS, &config);
  CHECK_EQ(config.num_contexts, 3);
}

TEST(the_shared_team_is_whoever_can_be_pointed_at) {
  int* block = shmem_malloc(sizeof *block);
  for (int pe = 0; pe < pe_count; pe++) {
    CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0, shmem_ptr(block, pe) != NULL);
  }
  CHECK_EQ(shmem_sync(SHMEM_TEAM_SHARED), 0);
  shmem_free(block);
}

TEST(a_context_numbers_pes_as_its_team_does) {
  static int sender = -1;
  shmem_team_t reversed = split(SHMEM_TEAM_WORLD, 5, -1, 6), owner = SHMEM_TEAM_INVALID;
  shmem_ctx_t ctx = SHMEM_CTX_INVALID;
  shmem_team_create_ctx(reversed, 0, &ctx);
  CHECK(shmem_ctx_get_team(ctx, &owner) == 0 && owner == reversed);
  shmem_p(ctx, &sender, me, me);
  shmem_team_destroy(reversed);
  shmem_sync_all();
  CHECK_EQ(sender, 5 - me);
}

TEST(only_a_teams_broadcast_writes_at_the_root) {
  static long source, dest, sync[SHMEM_BCAST_SYNC_SIZE] = {SHMEM_SYNC_VALUE};
  source = 10 + me;
  shmem_broadcast(SHMEM_TEAM_WORLD, &dest, &source, 1, 2);
  CHECK_EQ(dest, 12);
  shmem_broadcast64(&dest, &source, 1, 2, me % 2, 1, 3, sync);
  CHECK_EQ(dest, me >= 4 ? 12 : 14 + me % 2);
  CHECK_EQ(sync[0], SHMEM_SYNC_VALUE);
}

TEST(collect_and_alltoalls_place_every_element) {
  static int source[36], dest[36];
  for (int i = 0; i < 36; i++) source[i] = 100 * me + i;
  shmem_collect(SHMEM_TEAM_WORLD, dest, source, me);
  for (int pe = 0, at = 0; pe < 6; pe++) {
    for (int i = 0; i < pe; i++) CHECK_EQ(dest[at++], 100 * pe + i);
  }
  memset(dest, 0, sizeof dest);
  shmem_alltoalls(SHMEM_TEAM_WORLD, dest, source, 3, 2, 2);
  for (int i = 0; i < 36; i++) CHECK_EQ(dest[i], i % 3 ? 0 : 100 * (i / 6) + 2 * (2 * me + i / 3 % 2));
}

#define CHECK_REDUCTION(routine, type, own, expected) \
  do {                                                \
    static type value;                                \
    value = (own);                                    \
    routine(SHMEM_TEAM_WORLD, &value, &value, 1);     \
    CHECK(value == (expected));                       \
  } while (0)

TEST(reductions_know_each_kind_of_number) {
  CHECK_REDUCTION(shmem_min_reduce, int8_t, (int8_t)(me - 2), -2);
  CHECK_REDUCTION(shmem_max_reduce, size_t, (size_t)me - 1, SIZE_MAX);
  CHECK_REDUCTION(shmem_sum_reduce, long double, me + 0.5L, 18);
  CHECK_REDUCTION(shmem_prod_reduce, float complex, I, -1);
  CHECK_REDUCTION(shmem_or_reduce, uint16_t, 1 << me, 63);
  CHECK_REDUCTION(shmem_xor_reduce, unsigned, me, 1);
  CHECK_REDUCTION(shmem_and_reduce, int64_t, ~(1L << me), -64);
  static double own, sum, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];
  static long sync[SHMEM_REDUCE_SYNC_SIZE];
  own = me;
  shmem_double_sum_to_all(&sum, &own, 1, me / 3 * 3, 0, 3, work, sync);
  CHECK_EQ(sum, me < 3 ? 3 : 12);
}

#ifndef TEST_HAS_FOREIGN_THREAD
TEST(pointers_reach_the_variables_of_a_small_program) {
  static int variable;
  if (shmem_team_n_pes(SHMEM_TEAM_SHARED) < pe_count) return;
  __atomic_store_n((int*)shmem_ptr(&variable, next_pe), me + 1, __ATOMIC_RELEASE);
  shmem_wait_until(&variable, SHMEM_CMP_EQ, previous_pe + 1);
}
#endif

TEST(scans_blocks_and_signals) {
  static long term, before, through, blocks[6];
  static uint64_t arrivals;
  const int next = (me + 1) % shmem_n_pes();
  int is_initialized = 0;
  shmem_query_initialized(&is_initialized);
  CHECK(is_initialized);
  term = me + 1;
  shmem_barrier_all();
  shmem_sum_inscan(SHMEM_TEAM_WORLD, &through, &term, 1);
  shmem_long_sum_exscan(SHMEM_TEAM_WORLD, &before, &term, 1);
  CHECK(through == (me + 1) * (me + 2) / 2 && before == through - term);

  long mine[] = {1, 2, 3, 4}, back[5] = {0};
  shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, NULL, 0);
  shmem_long_ibput(blocks, mine, 3, 2, 2, 2, next);
  shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
  shmem_pe_quiet(&next, 1);
  shmem_signal_set(&arrivals, 4, next);
  shmem_fence();
  shmem_signal_add(&arrivals, 1, next);
  shmem_signal_wait_until(&arrivals, SHMEM_CMP_EQ, 5);
  CHECK(blocks[1] == 2 && blocks[2] == 0 && blocks[3] == 3 && blocks[4] == 4);
  shmem_ibget(back, blocks, 3, 3, 2, 2, next);
  CHECK_EQ(memcmp(back, blocks, sizeof back), 0);
}
