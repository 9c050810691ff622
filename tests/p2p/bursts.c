// Traffic between two ranks that have talked enough to have a ring, where sends and receives take their shortcuts.
#include "support/check.h"

#define WORLD MPI_COMM_WORLD
#define PEER (1 - world_rank)

enum { BURST = 48, ROOM = 2 * 70000, ROUNDS = 150, UNTOUCHED = 0xEE };

typedef struct {
  int size, room, stride, tag;
} Plan;

static unsigned char buffers[BURST][ROOM];

static unsigned char byte_of(int round, int message, int at) { return (unsigned char)(round * 7 + message * 3 + at); }

enum { LONGEST_REMARK = 40 };

static void make_remark(int number, int size) {
  unsigned char text[LONGEST_REMARK];
  for (int at = 0; at < size; at++) text[at] = byte_of(number, world_rank, at);
  MPI_Send(text, size, MPI_BYTE, PEER, number, WORLD);
}

static void hear_remark(int number, int size, int way) {
  unsigned char text[LONGEST_REMARK];
  MPI_Status status;
  if (way == 0) {
    MPI_Request request;
    MPI_Irecv(text, LONGEST_REMARK, MPI_BYTE, PEER, MPI_ANY_TAG, WORLD, &request);
    MPI_Wait(&request, &status);
  } else {
    if (way == 1) MPI_Probe(PEER, MPI_ANY_TAG, WORLD, &status);
    MPI_Recv(text, LONGEST_REMARK, MPI_BYTE, PEER, MPI_ANY_TAG, WORLD, &status);
  }
  int count = -1;
  MPI_Get_count(&status, MPI_BYTE, &count);
  CHECK_EQ(status.MPI_TAG, number);
  CHECK_EQ(count, size);
  for (int at = 0; at < size; at++) CHECK_EQ(text[at], byte_of(number, PEER, at));
}

// An answer may come by two ways at once, of which one is shared by both directions.
// This comes first, while the two directions' counts are close enough to be mistaken for each other.
TEST(a_conversation_is_heard_once_and_in_order_whoever_speaks) {
  uint64_t seed = 9;
  for (int turn = 0, number = 0; turn < 20000; turn++) {
    const int both_speak = random_below(&seed, 4) == 0, speaks = turn % 2 == world_rank;
    const int remarks = random_below(&seed, 4) == 0 ? 3 : 1;
    const int size = (int)random_below(&seed, LONGEST_REMARK + 1), way = (int)random_below(&seed, 4);
    for (int i = 0; i < remarks && (both_speak || speaks); i++) make_remark(number + i, size);
    for (int i = 0; i < remarks && (both_speak || !speaks); i++) hear_remark(number + i, size, way);
    number += remarks;
  }
}

// Most are short and fit. Both ranks draw the same.
static Plan draw_plan(uint64_t* seed) {
  static const int longest[] = {8, 8, 8, 33, 33, 33, 300, 9000, 70000};
  Plan plan = {.size = (int)random_below(seed, longest[random_below(seed, 9)] + 1)};
  plan.tag = (int)random_below(seed, 3);
  plan.room = random_below(seed, 16) == 0 ? plan.size / 2 : plan.size;
  plan.stride = random_below(seed, 8) == 0 ? 2 : 1;
  return plan;
}

static void send_burst(const Plan* plans, int round) {
  MPI_Request requests[BURST];
  for (int i = 0; i < BURST; i++) {
    for (int at = 0; at < plans[i].size; at++) buffers[i][at] = byte_of(round, i, at);
    MPI_Isend(buffers[i], plans[i].size, MPI_BYTE, 1, plans[i].tag, WORLD, &requests[i]);
  }
  MPI_Waitall(BURST, requests, MPI_STATUSES_IGNORE);
}

static void check_arrival(Plan plan, int round, int message, const MPI_Status* status) {
  int count = -1, wrong = 0;
  MPI_Get_count(status, MPI_BYTE, &count);
  CHECK_EQ(count, plan.room);
  CHECK(status->MPI_SOURCE == 0 && status->MPI_TAG == plan.tag);
  for (int at = 0; at < plan.size * plan.stride + 1 && at < ROOM; at++) {
    const int is_data = at % plan.stride == 0 && at / plan.stride < plan.room;
    wrong += buffers[message][at] != (is_data ? byte_of(round, message, at / plan.stride) : UNTOUCHED);
  }
  CHECK_EQ(wrong, 0);
}

TEST(each_message_of_a_burst_reaches_its_own_receive) {
  MPI_Datatype every_other;
  MPI_Type_create_resized(MPI_BYTE, 0, 2, &every_other);
  MPI_Type_commit(&every_other);
  set_error_handler(MPI_ERRORS_RETURN);
  uint64_t seed = 5;
  for (int round = 0; round < ROUNDS; round++) {
    Plan plans[BURST];
    MPI_Request requests[BURST];
    MPI_Status statuses[BURST];
    for (int i = 0; i < BURST; i++) plans[i] = draw_plan(&seed);
    const int receives_come_first = round % 4 != 0;
    if (world_rank == 0) {
      if (receives_come_first) MPI_Barrier(WORLD);
      send_burst(plans, round);
      continue;
    }
    for (int i = 0; i < BURST; i++) {
      memset(buffers[i], UNTOUCHED, (size_t)plans[i].size * 2 + (plans[i].size * 2 < ROOM));
      MPI_Irecv(buffers[i], plans[i].room, plans[i].stride == 1 ? MPI_BYTE : every_other, 0,
                round % 3 == 0 ? MPI_ANY_TAG : plans[i].tag, WORLD, &requests[i]);
    }
    if (receives_come_first) MPI_Barrier(WORLD);
    const int has_failed = MPI_Waitall(BURST, requests, statuses) != MPI_SUCCESS;
    for (int i = 0; i < BURST; i++) {
      CHECK_EQ(has_failed && class_of(statuses[i].MPI_ERROR) == MPI_ERR_TRUNCATE, plans[i].room < plans[i].size);
      check_arrival(plans[i], round, i, &statuses[i]);
    }
  }
  set_error_handler(MPI_ERRORS_ARE_FATAL);
  MPI_Type_free(&every_other);
}

TEST(a_waiting_message_is_received_before_a_later_one_and_holds_up_no_other) {
  for (int round = 0; round < ROUNDS; round++) {
    const int tags[] = {1, 2, 2, 1};
    for (int i = 0; i < 4; i++) MPI_Send(&i, 1, MPI_INT, PEER, tags[i], WORLD);
    const int order[] = {1, 2, 0, 3};
    for (int i = 0, found = -1; i < 4; i++) {
      MPI_Recv(&found, 1, MPI_INT, PEER, tags[order[i]], WORLD, MPI_STATUS_IGNORE);
      CHECK_EQ(found, order[i]);
    }
  }
}

TEST(bad_arguments_are_still_refused) {
  int value = 0;
  MPI_Request request;
  CHECK_FAILS(MPI_Send(&value, -1, MPI_INT, PEER, 0, WORLD), MPI_ERR_COUNT);
  CHECK_FAILS(MPI_Send(NULL, 1, MPI_INT, PEER, 0, WORLD), MPI_ERR_BUFFER);
  CHECK_FAILS(MPI_Send(&value, 1, MPI_INT, PEER, -5, WORLD), MPI_ERR_TAG);
  CHECK_FAILS(MPI_Send(&value, 1, MPI_DATATYPE_NULL, PEER, 0, WORLD), MPI_ERR_TYPE);
  CHECK_FAILS(MPI_Isend(&value, 1, MPI_INT, 2, 0, WORLD, &request), MPI_ERR_RANK);
  CHECK_FAILS(MPI_Isend(&value, 1, MPI_INT, PEER, 0, WORLD, NULL), MPI_ERR_ARG);
  CHECK_FAILS(MPI_Irecv(&value, 1, MPI_INT, PEER, 0, MPI_COMM_NULL, &request), MPI_ERR_COMM);
  CHECK_FAILS(MPI_Irecv(&value, 1, MPI_INT, PEER, 0, WORLD, NULL), MPI_ERR_ARG);
}
