// Waiting, testing, cancelling, and the persistent, partitioned and generalized requests.
#include "support/check.h"

#define WORLD MPI_COMM_WORLD
#define SELF MPI_COMM_SELF
#define NEXT ((world_rank + 1) % world_size)
#define PREVIOUS ((world_rank + world_size - 1) % world_size)

static int was_cancelled(MPI_Request* request) {
  MPI_Status status;
  int cancelled = -1;
  MPI_Cancel(request);
  MPI_Wait(request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  return cancelled;
}

// It comes first, so that the change from the inbox to a ring falls within it.
TEST(a_send_to_oneself_is_cancelled_by_the_next_test) {
  if (world_size > 1) return;  // a waiting rank may wake the helper thread, which would take some of the steps
  for (int round = 0; round < 200; round++) {
    MPI_Request request;
    int done = 0;
    MPI_Issend(&round, 1, MPI_INT, 0, 8, SELF, &request);
    MPI_Cancel(&request);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(done);
  }
}

TEST(any_and_some_report_exactly_the_finished_requests) {
  int values[3] = {0}, one = 1, index = 0, flag = 1, count = 0, indices[4];
  MPI_Request requests[4] = {MPI_REQUEST_NULL};
  MPI_Status statuses[4];
  for (int i = 0; i < 3; i++) MPI_Irecv(&values[i], 1, MPI_INT, 0, i, SELF, &requests[i + 1]);
  MPI_Testany(4, requests, &index, &flag, statuses);
  CHECK(!flag && index == MPI_UNDEFINED);
  MPI_Ssend(&one, 1, MPI_INT, 0, 1, SELF);
  MPI_Testall(4, requests, &flag, statuses);
  CHECK(!flag && requests[2] != MPI_REQUEST_NULL);
  MPI_Request_get_status_any(4, requests, &index, &flag, statuses);
  CHECK(flag && index == 2 && requests[2] != MPI_REQUEST_NULL);
  MPI_Waitany(4, requests, &index, statuses);
  CHECK(index == 2 && statuses[0].MPI_TAG == 1 && requests[2] == MPI_REQUEST_NULL);
  MPI_Ssend(&one, 1, MPI_INT, 0, 0, SELF);
  MPI_Ssend(&one, 1, MPI_INT, 0, 2, SELF);
  MPI_Waitsome(4, requests, &count, indices, statuses);
  CHECK(count == 2 && indices[0] == 1 && indices[1] == 3 && statuses[1].MPI_TAG == 2);
  MPI_Testsome(4, requests, &count, indices, statuses);
  CHECK_EQ(count, MPI_UNDEFINED);
  statuses[0].MPI_ERROR = MPI_ERR_OTHER;
  MPI_Waitany(4, requests, &index, statuses);
  CHECK(index == MPI_UNDEFINED && statuses[0].MPI_SOURCE == MPI_ANY_SOURCE && statuses[0].MPI_ERROR == MPI_SUCCESS);
}

TEST(what_has_not_been_matched_can_be_cancelled) {
  static int large[1 << 18];
  MPI_Request request;
  int found = 1;
  MPI_Irecv(large, 1, MPI_INT, MPI_ANY_SOURCE, 9, WORLD, &request);
  CHECK(was_cancelled(&request));
  MPI_Issend(large, 1, MPI_INT, NEXT, 8, WORLD, &request);
  CHECK(was_cancelled(&request));
  MPI_Isend(large, 1 << 18, MPI_INT, NEXT, 8, WORLD, &request);
  CHECK(was_cancelled(&request));
  MPI_Barrier(WORLD);
  MPI_Iprobe(PREVIOUS, 8, WORLD, &found, MPI_STATUS_IGNORE);
  CHECK(!found);
  MPI_Irecv(large, 1, MPI_INT, 0, 0, SELF, &request);
  MPI_Ssend(&found, 1, MPI_INT, 0, 0, SELF);
  CHECK(!was_cancelled(&request));
}

TEST(a_freed_send_still_arrives) {
  static int out[1 << 18], in[1 << 18];
  MPI_Request request;
  out[12345] = world_rank;
  MPI_Isend(out, 1 << 18, MPI_INT, NEXT, 0, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Recv(in, 1 << 18, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
  CHECK_EQ(in[12345], PREVIOUS);
}

TEST(a_stale_handle_is_refused) {
  int value = 0;
  MPI_Request request, stale;
  MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
  stale = request;
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK_FAILS(MPI_Wait(&stale, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
}

TEST(persistent_requests_follow_the_rules_of_the_others) {
  int out[2] = {0}, in = -1;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Recv_init(&in, 1, MPI_INT, PREVIOUS, 0, WORLD, &requests[0]);
  MPI_Ssend_init(out, 1, MPI_INT, NEXT, 0, WORLD, &requests[1]);
  MPI_Wait(&requests[0], statuses);
  CHECK(requests[0] != MPI_REQUEST_NULL && statuses[0].MPI_TAG == MPI_ANY_TAG);
  for (out[0] = 0; out[0] < 5; out[0]++) {
    MPI_Startall(2, requests);
    CHECK_FAILS(MPI_Start(&requests[0]), MPI_ERR_REQUEST);
    MPI_Waitall(2, requests, statuses);
    CHECK_EQ(in, out[0]);
  }
  MPI_Start(&requests[0]);
  MPI_Send(out, 2, MPI_INT, NEXT, 0, WORLD);
  CHECK_FAILS(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
  CHECK(class_of(statuses[0].MPI_ERROR) == MPI_ERR_TRUNCATE && statuses[1].MPI_ERROR == MPI_SUCCESS);
  for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);
}

TEST(a_test_succeeds_once_every_partition_has_arrived) {
  static int out[1 << 16], in[1 << 16];
  MPI_Request send, receive;
  MPI_Psend_init(out, 2, 1 << 15, MPI_INT, NEXT, 0, WORLD, MPI_INFO_NULL, &send);
  MPI_Precv_init(in, 1, 1 << 16, MPI_INT, PREVIOUS, 0, WORLD, MPI_INFO_NULL, &receive);
  for (int round = 0; round < 20; round++) {
    int arrived = 0, done = 0;
    MPI_Start(&receive);
    MPI_Start(&send);
    MPI_Pready_range(0, 1, send);
    while (!arrived) MPI_Parrived(receive, 0, &arrived);
    MPI_Test(&receive, &done, MPI_STATUS_IGNORE);
    CHECK(done);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&send);
  MPI_Request_free(&receive);
}

TEST(a_partitioned_send_reaches_two_peers) {
  int values[16], arrived = 0;
  MPI_Request requests[2];
  if (world_size < 3 || world_rank > 2) return;
  const int count = world_rank == 1 ? 2 : 1;
  for (int i = 0; i < 16; i++) values[i] = world_rank == 1 ? i : -1;
  for (int i = 0; i < count; i++) {
    world_rank == 1 ? MPI_Psend_init(values, 1, 16, MPI_INT, 2 * i, 0, WORLD, MPI_INFO_NULL, &requests[i])
                    : MPI_Precv_init(values, 1, 16, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &requests[i]);
  }
  MPI_Startall(count, requests);
  for (int i = 0; world_rank == 1 && i < count; i++) MPI_Pready(0, requests[i]);
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < 16; i++) CHECK_EQ(values[i], i);
  if (world_rank != 1) CHECK(MPI_Parrived(requests[0], 0, &arrived) == MPI_SUCCESS && arrived);
  for (int i = 0; i < count; i++) MPI_Request_free(&requests[i]);
}

TEST(an_empty_partition_arrives_only_once_it_is_ready) {
  MPI_Request requests[2];
  MPI_Psend_init(NULL, 2, 0, MPI_INT, 0, 0, SELF, MPI_INFO_NULL, &requests[0]);
  MPI_Precv_init(NULL, 2, 0, MPI_INT, 0, 0, SELF, MPI_INFO_NULL, &requests[1]);
  MPI_Startall(2, requests);
  for (int partition = 0; partition < 2; partition++) {
    int arrived = 1;
    MPI_Parrived(requests[1], partition, &arrived);
    CHECK(!arrived);
    MPI_Pready(partition, requests[0]);
    while (!arrived) MPI_Parrived(requests[1], partition, &arrived);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);
}

TEST(a_partition_arrives_before_the_rest_are_ready_though_the_sides_cut_differently) {
  int out[12], in[12][2] = {{0}};
  MPI_Datatype spaced;
  MPI_Request requests[2];
  MPI_Type_create_resized(MPI_INT, 0, sizeof in[0], &spaced);
  MPI_Type_commit(&spaced);
  MPI_Psend_init(out, 4, 3, MPI_INT, NEXT, 0, WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Precv_init(in, 3, 4, spaced, PREVIOUS, 0, WORLD, MPI_INFO_NULL, &requests[1]);
  for (int round = 1; round < 4; round++) {
    for (int i = 0; i < 12; i++) out[i] = 100 * round + i;
    MPI_Startall(2, requests);
    MPI_Pready_range(2, 3, requests[0]);
    int arrived = 0;
    while (!arrived) MPI_Parrived(requests[1], 2, &arrived);
    for (int i = 8; i < 12; i++) CHECK_EQ(in[i][0], out[i]);
    MPI_Parrived(requests[1], 1, &arrived);
    CHECK(!arrived);
    MPI_Barrier(WORLD);
    MPI_Pready_list(2, (int[]){1, 0}, requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 12; i++) CHECK(in[i][0] == out[i] && in[i][1] == 0);
  }
  for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);
  MPI_Type_free(&spaced);
}

static int query(void* state, MPI_Status* status) {
  (void)state;
  status->MPI_TAG = 7;
  MPI_Status_set_cancelled(status, 0);
  return MPI_Status_set_elements(status, MPI_INT, 3);
}
static int count_free(void* state) { return ++*(int*)state == 1 ? MPI_SUCCESS : MPI_ERR_OTHER; }
static int ignore_cancel(void* state, int complete) { return state && !complete ? MPI_SUCCESS : MPI_ERR_OTHER; }

TEST(a_generalized_request_is_freed_once_both_completed_and_released) {
  int frees = 0, done = 1, count = 0;
  MPI_Request request, copy;
  MPI_Status status;
  MPI_Grequest_start(query, count_free, ignore_cancel, &frees, &request);
  MPI_Cancel(&request);
  MPI_Test(&request, &done, &status);
  CHECK(!done);
  MPI_Grequest_complete(request);
  CHECK_EQ(frees, 0);
  MPI_Wait(&request, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  CHECK(frees == 1 && status.MPI_TAG == 7 && count == 3);

  frees = 0;
  MPI_Grequest_start(query, count_free, ignore_cancel, &frees, &request);
  copy = request;
  MPI_Request_free(&request);
  CHECK_EQ(frees, 0);
  MPI_Grequest_complete(copy);
  CHECK_EQ(frees, 1);
}
