// Put, get and atomics on every flavor of window.
#include <stddef.h>

#include "support/pattern.h"
#include "win/windows.h"

WINDOW_TEST(put_and_get_move_any_size_at_any_offset) {
  uint64_t state = 1;
  const int next = next_rank();
  MPI_Win_lock_all(0, window->win);
  for (int round = 0; round < 20; round++) {
    const int size = round == 0 ? WINDOW_SIZE : (int)random_below(&state, 1 << (round - 1));
    const int offset = (int)random_below(&state, round % 2 && size < 1000 ? 5000 : WINDOW_SIZE - size + 1);
    unsigned char* bytes = new_pattern(size, round + world_rank);
    MPI_Put(bytes, size, MPI_BYTE, next, window->at[next] + offset, size, MPI_BYTE, window->win);
    MPI_Win_flush_local(next, window->win);
    memset(bytes, 0, size);
    settle(window->win);
    CHECK_EQ(matching_bytes((unsigned char*)window->base + offset, size, round + previous_rank()), size);
    MPI_Request request;
    MPI_Rget(bytes, size, MPI_BYTE, next, window->at[next] + offset, size, MPI_BYTE, window->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(matching_bytes(bytes, size, round + world_rank), size);
    free(bytes);
    settle(window->win);
  }
  MPI_Win_unlock_all(window->win);
}

static MPI_Datatype blocks_with_gaps(int count, int block, int gap) {
  MPI_Datatype type;
  MPI_Type_vector(count / block, block, block + gap, MPI_INT, &type);
  MPI_Type_commit(&type);
  return type;
}

WINDOW_TEST(both_sides_may_have_gaps_and_types_may_go_at_once) {
  enum { COUNT = 24000 };
  static int ours[2 * COUNT], fetched[COUNT];
  const int next = next_rank(), blocks[] = {1, 3, 1000};
  const int* const own = (const int*)window->base;
  for (int i = 0; i < 2 * COUNT; i++) ours[i] = i % 2 ? -1 : i / 2 + 1;
  for (int shape = 0; shape < 3; shape++) {
    const int block = blocks[shape];
    memset(window->base, 0, WINDOW_SIZE);
    MPI_Datatype here = blocks_with_gaps(COUNT, 1, 1), there = blocks_with_gaps(COUNT, block, 2);
    MPI_Win_fence(0, window->win);
    MPI_Put(ours, 1, here, next, window->at[next], 1, there, window->win);
    MPI_Win_fence(0, window->win);
    MPI_Get_accumulate(ours, 1, here, fetched, COUNT, MPI_INT, next, window->at[next], 1, there, MPI_SUM, window->win);
    MPI_Win_fence(0, window->win);
    for (int i = 0; i < COUNT; i++) CHECK_EQ(fetched[i], i + 1);
    MPI_Get(fetched, COUNT, MPI_INT, next, window->at[next], 1, there, window->win);
    MPI_Type_free(&here);
    MPI_Type_free(&there);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
    for (int i = 0; i < COUNT; i++) CHECK_EQ(fetched[i], 2 * (i + 1));
    for (int i = 0; i < COUNT / block * (block + 2); i++) {
      const int within = i % (block + 2);
      CHECK_EQ(own[i], within < block ? 2 * (i / (block + 2) * block + within + 1) : 0);
    }
  }
}

WINDOW_TEST(no_concurrent_update_is_lost) {
  enum { ROUNDS = 30, COUNT = 1500 };
  static struct counters {
    long tickets;
    short narrow;
    double sums[COUNT];
    long words[COUNT];
  } ones = {1, 1};
  for (int i = 0; i < COUNT; i++) ones.sums[i] = (double)(ones.words[i] = 1);
#define AT(member) 0, window->at[0] + offsetof(struct counters, member)
  long ticket = 0, ticket_sum = 0;
  short narrow = 0;
  MPI_Win_lock_all(0, window->win);
  for (int round = 0; round < ROUNDS; round++) {
    MPI_Accumulate(ones.sums, COUNT, MPI_DOUBLE, AT(sums), COUNT, MPI_DOUBLE, MPI_SUM, window->win);
    MPI_Accumulate(ones.sums, 1, MPI_DOUBLE, AT(sums[700]), 1, MPI_DOUBLE, MPI_SUM, window->win);
    MPI_Accumulate(ones.words, COUNT, MPI_LONG, AT(words), COUNT, MPI_LONG, MPI_SUM, window->win);
    MPI_Accumulate(ones.words, 1, MPI_LONG, AT(words[700]), 1, MPI_LONG, MPI_SUM, window->win);
    MPI_Fetch_and_op(&ones.narrow, &narrow, MPI_SHORT, AT(narrow), MPI_SUM, window->win);
    MPI_Fetch_and_op(&ones.tickets, &ticket, MPI_LONG, AT(tickets), MPI_SUM, window->win);
    MPI_Win_flush_local(0, window->win);
    ticket_sum += ticket;
  }
  settle(window->win);
  const long total = (long)ROUNDS * world_size;
  MPI_Allreduce(MPI_IN_PLACE, &ticket_sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  CHECK_EQ(ticket_sum, total * (total - 1) / 2);
  const struct counters* found = (const struct counters*)window->base;
  for (int i = 0; i < COUNT && world_rank == 0; i++) {
    CHECK_EQ(found->narrow, total);
    CHECK_EQ(found->sums[i], i == 700 ? 2 * total : total);
    CHECK_EQ(found->words[i], i == 700 ? 2 * total : total);
  }
  MPI_Win_unlock_all(window->win);
}

WINDOW_TEST(accumulates_from_one_origin_keep_their_order) {
  enum { COUNT = 30000 };
  static int fives[COUNT];
  for (int i = 0; i < COUNT; i++) fives[i] = 5;
  const int next = next_rank(), three = 3;
  int seen[2] = {0};
  MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window->win);
  MPI_Accumulate(fives, COUNT, MPI_INT, next, window->at[next], COUNT, MPI_INT, MPI_REPLACE, window->win);
  for (int end = 0; end < 2; end++) {
    const MPI_Aint at = window->at[next] + (MPI_Aint)sizeof(int) * end * (COUNT - 1);
    MPI_Accumulate(&three, 1, MPI_INT, next, at, 1, MPI_INT, MPI_PROD, window->win);
    MPI_Fetch_and_op(NULL, &seen[end], MPI_INT, next, at, MPI_NO_OP, window->win);
  }
  MPI_Win_unlock(next, window->win);
  CHECK_EQ(seen[0], 15);
  CHECK_EQ(seen[1], 15);
}

WINDOW_TEST(pairs_keep_the_lowest_index_of_the_maximum) {
  struct {
    double value;
    int index;
  } ours[2] = {{7, world_rank + 1}, {world_rank + 1, world_rank}}, *found = (void*)window->base;
  MPI_Win_fence(0, window->win);
  MPI_Accumulate(ours, 2, MPI_DOUBLE_INT, 0, window->at[0], 2, MPI_DOUBLE_INT, MPI_MAXLOC, window->win);
  MPI_Win_fence(0, window->win);
  if (world_rank != 0) return;
  CHECK(found[0].value == 7 && found[0].index == 1);
  CHECK(found[1].value == world_size && found[1].index == world_size - 1);
}

WINDOW_TEST(one_rank_wins_a_compare_and_swap_at_every_width) {
  const MPI_Datatype types[] = {MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T};
  MPI_Win_lock_all(0, window->win);
  for (int i = 0; i < 4; i++) {
    const int64_t high = (int64_t)1 << (i == 3 ? 40 : (8 << i) - 2), zero = 0, ours = high + world_rank;
    int64_t fetched = 0;
    MPI_Compare_and_swap(&ours, &zero, &fetched, types[i], 0, window->at[0] + 8L * i, window->win);
    settle(window->win);
    int64_t winner = ((const int64_t*)window->base)[i];
    MPI_Bcast(&winner, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
    CHECK(winner >= high && winner < high + world_size);
    CHECK_EQ(fetched, winner == ours ? 0 : winner);
  }
  MPI_Win_unlock_all(window->win);
}

// A dynamic window's origin learns of the refusal only when it flushes.
static int class_after_flush(int code, MPI_Win win) {
  const int later = MPI_Win_flush_all(win);
  return code != MPI_SUCCESS ? code : later;
}

WINDOW_TEST(an_access_outside_the_window_or_an_epoch_never_writes) {
  const int next = next_rank();
  const long ones[2] = {-1, -1};
  const MPI_Aint last = window->at[next] + WINDOW_SIZE - 8;
  MPI_Win win = window->win;
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  CHECK_EQ(class_of(MPI_Put(ones, 1, MPI_LONG, next, last, 1, MPI_LONG, win)), MPI_ERR_RMA_SYNC);
  MPI_Win_lock_all(0, win);
  const int code = class_after_flush(MPI_Put(ones, 2, MPI_LONG, next, last, 2, MPI_LONG, win), win);
  CHECK_EQ(class_of(code), MPI_ERR_RMA_RANGE);
  char text[MPI_MAX_ERROR_STRING], rank[32];
  int length = 0;
  MPI_Error_string(code, text, &length);
  snprintf(rank, sizeof rank, "rank %d", next);
  CHECK(strstr(text, "16 bytes at") && strstr(text, rank));
  CHECK_EQ(class_of(class_after_flush(MPI_Accumulate(ones, 2, MPI_LONG, next, last, 2, MPI_LONG, MPI_SUM, win), win)),
           MPI_ERR_RMA_RANGE);
  CHECK_EQ(class_of(MPI_Put(ones, 1, MPI_LONG, world_size, 0, 1, MPI_LONG, win)), MPI_ERR_RANK);
  CHECK_EQ(MPI_Put(ones, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, win), MPI_SUCCESS);
  settle(win);
  MPI_Win_unlock_all(win);
  CHECK_EQ(*(const long*)(window->base + WINDOW_SIZE - 8), 0);
}

// It spans both edges of what is shared of a created window, and no element is aligned.
WINDOW_TEST(a_long_accumulate_reaches_every_element_once) {
  enum { OFFSET = 3, COUNT = (WINDOW_SIZE - OFFSET) / sizeof(int), ROUNDS = 3 };
  static int operands[COUNT], before[COUNT];
  for (int i = 0; i < COUNT; i++) operands[i] = i + 1;
  MPI_Win_lock_all(0, window->win);
  int wrong = 0;
  for (int round = 0; round < ROUNDS; round++) {
    MPI_Get_accumulate(operands, COUNT, MPI_INT, before, COUNT, MPI_INT, 0, window->at[0] + OFFSET, COUNT, MPI_INT,
                       MPI_SUM, window->win);
    MPI_Win_flush_local(0, window->win);
    for (int i = 0; i < COUNT; i++) wrong += before[i] % operands[i] != 0 || before[i] / operands[i] < round;
  }
  settle(window->win);
  if (world_rank == 0) memcpy(before, window->base + OFFSET, sizeof before);
  for (int i = 0; i < COUNT && world_rank == 0; i++) wrong += before[i] != ROUNDS * world_size * operands[i];
  CHECK_EQ(wrong, 0);
  MPI_Win_unlock_all(window->win);
}
