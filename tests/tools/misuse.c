// Programs that happen to work, and some that are right in ways that a checker could mistake. Most take two ranks.
#include "tools/scenario.h"

static int numbers[64], others[64];
static MPI_Request requests[2];

static MPI_Datatype column(void) {
  MPI_Datatype type;
  MPI_Type_vector(4, 1, 2, MPI_INT, &type);  // @column
  MPI_Type_commit(&type);
  return type;
}

SCENARIO(message_types) {
  for (int i = 0; i < 3; i++) {
    if (rank == 0) MPI_Send(numbers, 2, MPI_INT, 1, 0, WORLD);            // @send_ints
    if (rank == 1) MPI_Recv(numbers, 2, MPI_FLOAT, 0, 0, WORLD, IGNORE);  // @receive_floats
  }
}

SCENARIO(probed_types) {
  MPI_Message message;
  if (rank == 0) MPI_Send(numbers, 2, MPI_INT, 1, 0, WORLD);
  if (rank == 0) return;
  MPI_Mprobe(0, 0, WORLD, &message, IGNORE);
  MPI_Mrecv(numbers, 1, MPI_DOUBLE, &message, IGNORE);  // @mrecv
}

SCENARIO(persistent_types) {
  if (rank == 0) MPI_Send_init(numbers, 2, MPI_INT, 1, 0, WORLD, requests);
  if (rank == 1) MPI_Recv_init(numbers, 9, MPI_UNSIGNED, 0, 0, WORLD, requests);  // @recv_init
  MPI_Start(requests);
  MPI_Wait(requests, IGNORE);
  MPI_Request_free(requests);
}

SCENARIO(doubles_for_ints) { MPI_Allreduce(numbers, others, 1, rank ? MPI_INT : MPI_DOUBLE, MPI_SUM, WORLD); }

SCENARIO(lone_collective) {
  if (rank == 0) MPI_Ibcast(numbers, 1, MPI_INT, 0, WORLD, requests), MPI_Wait(requests, IGNORE);  // @lone
}

SCENARIO(relies_on_not_synchronizing) {
  if (rank == 1) MPI_Recv(numbers, 1, MPI_INT, 0, 0, WORLD, IGNORE);
  MPI_Bcast(others, 1, MPI_INT, 0, WORLD);  // @early_root
  if (rank == 0) MPI_Send(numbers, 1, MPI_INT, 1, 0, WORLD);
}

SCENARIO(empty_collective) {
  if (rank == 1) MPI_Recv(numbers, 1, MPI_INT, 0, 0, WORLD, IGNORE);
  MPI_Bcast(others, 0, MPI_INT, 1, WORLD);
  if (rank == 0) MPI_Send(numbers, 1, MPI_INT, 1, 0, WORLD);
}

SCENARIO(changed_collective_buffer) {
  if (rank == 0) MPI_Recv(others, 1, MPI_INT, 1, 0, WORLD, IGNORE);
  MPI_Ibcast(numbers, 2, MPI_INT, 0, WORLD, requests);  // @ibcast
  if (rank == 1) numbers[1] = 7, MPI_Send(others, 1, MPI_INT, 0, 0, WORLD);
  MPI_Wait(requests, IGNORE);
}

SCENARIO(partitions) {
  if (rank == 0) MPI_Psend_init(numbers, 2, 2, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, requests);
  if (rank == 1)
    MPI_Precv_init(numbers, 2, 2, *argument ? MPI_FLOAT : MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, requests);  // @precv
  MPI_Start(requests);
  for (int partition = 0; rank == 0 && partition < 2; partition++) {
    numbers[partition * 2 + 1]++;
    MPI_Pready(partition, requests[0]);  // @pready
    if (*argument) numbers[0]++;
  }
  MPI_Wait(requests, IGNORE);
  MPI_Request_free(requests);
}

SCENARIO(files) {
  MPI_File file;
  MPI_File_open(WORLD, argument, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_File_iwrite_at(file, 0, numbers, 4, MPI_INT, requests);  // @iwrite
  numbers[2]++;
  MPI_Wait(requests, IGNORE);
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_File_read_all(file, numbers, 1, MPI_FLOAT, IGNORE);  // @read_floats
  MPI_File_close(&file);
}

SCENARIO(overlapping_type) {
  MPI_Datatype type;
  MPI_Type_vector(2, 2, 1, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Sendrecv(numbers, 1, type, rank, 0, others, 4, MPI_INT, rank, 0, WORLD, IGNORE);
  MPI_Sendrecv(numbers, 4, MPI_INT, rank, 0, others, 1, type, rank, 0, WORLD, IGNORE);  // @overlap
  MPI_Type_free(&type);
}

SCENARIO(short_block) {
  const int count = atoi(argument);
  long* block = malloc(count * sizeof(long));
  for (int i = 0; i < count; i++) block[i] = 33;  // as the allocator's own notes look
  MPI_Sendrecv(numbers, 0, MPI_LONG, rank, 0, block + 2, count - 2, MPI_LONG, rank, 0, WORLD, IGNORE);
  MPI_Sendrecv(numbers, 0, MPI_LONG, rank, 0, block, count + 600, MPI_LONG, rank, 0, WORLD, IGNORE);  // @overrun
  free(block);
}

static int send_while_copying(MPI_Comm comm, int key, void* state, void* value, void* copy, int* is_copied) {
  (void)comm, (void)key, (void)state, (void)value, (void)copy;
  *is_copied = 0;
  return MPI_Sendrecv(numbers, 1, MPI_INT, 0, 0, others, 1, MPI_INT, 0, 0, MPI_COMM_SELF, IGNORE);
}

SCENARIO(callback_in_idup) {
  MPI_Comm copy;
  int key = 0;
  MPI_Comm_create_keyval(send_while_copying, MPI_COMM_NULL_DELETE_FN, &key, NULL);
  MPI_Comm_set_attr(WORLD, key, NULL);
  MPI_Comm_idup(WORLD, &copy, requests);
  numbers[0]++, others[0]++;
  MPI_Wait(requests, IGNORE);
  MPI_Comm_free(&copy);
}

SCENARIO(bytes_for_ints) {
  MPI_Sendrecv(numbers, 1, MPI_INT, 1 - rank, 0, others, 4, MPI_BYTE, 1 - rank, 0, WORLD, IGNORE);
}

SCENARIO(collective_types) {
  MPI_Bcast(numbers, 2, rank == 0 ? MPI_INT : MPI_FLOAT, 0, WORLD);  // @bcast
}

SCENARIO(collective_counts) {
  const int counts[2] = {1, 3}, starts[2] = {0, 1};
  MPI_Gatherv(numbers, 1, MPI_INT, others, counts, starts, MPI_INT, 0, WORLD);  // @gatherv
}

SCENARIO(collective_ops) {
  MPI_Iallreduce(numbers, others, 1, MPI_INT, rank == 0 ? MPI_SUM : MPI_MAX, WORLD, requests);  // @iallreduce
  MPI_Wait(requests, IGNORE);
}

SCENARIO(collective_roots) {
  MPI_Bcast(numbers, 1, MPI_INT, rank, WORLD);  // @own_root
}

SCENARIO(relies_on_buffering) {
  MPI_Send(numbers, 1, MPI_INT, 1 - rank, 0, WORLD);  // @head_to_head
  MPI_Recv(others, 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
}

SCENARIO(changed_send_buffer) {
  MPI_Isend(numbers, 64, MPI_INT, 1 - rank, 0, WORLD, requests);  // @isend
  MPI_Recv(others, 64, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
  numbers[63] = 1;
  MPI_Wait(requests, IGNORE);
}

SCENARIO(changed_receive_buffer) {
  MPI_Irecv(others, 64, MPI_INT, rank, 0, WORLD, requests);  // @irecv
  others[size] = 1;                                          // @write
  MPI_Send(numbers, 64, MPI_INT, rank, 0, WORLD);
  MPI_Wait(requests, IGNORE);
}

SCENARIO(reused_buffer) {
  MPI_Irecv(others, 8, MPI_INT, rank, 0, WORLD, &requests[0]);      // @first_use
  MPI_Irecv(others + 7, 8, MPI_INT, rank, 0, WORLD, &requests[1]);  // @second_use
  for (int i = 0; i < 2; i++) MPI_Send(numbers, 8, MPI_INT, rank, 0, WORLD);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

// Right, but minutes long for a checker that compares each short receive with all the earlier ones.
SCENARIO(many_pending) {
  enum { kCount = 100000 };
  static int one_each[kCount], all_at_once[kCount];
  static MPI_Request pending[kCount + 1];
  MPI_Irecv(all_at_once, kCount, MPI_INT, 0, 0, MPI_COMM_SELF, &pending[kCount]);
  for (int i = 0; i < kCount; i++) MPI_Irecv(&one_each[i], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &pending[i]);
  for (int i = 0; i <= kCount; i++) MPI_Send(numbers, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
  MPI_Waitall(kCount + 1, pending, MPI_STATUSES_IGNORE);
}

SCENARIO(put_outside_an_epoch) {
  MPI_Win win;
  MPI_Win_create(others, sizeof others, sizeof(int), MPI_INFO_NULL, WORLD, &win);
  MPI_Put(numbers, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win);  // @put
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
}

SCENARIO(leaks) {
  MPI_Comm copy;
  for (int i = 0; i < 3; i++) MPI_Comm_dup(WORLD, &copy);  // @dup
  MPI_Comm_free(&copy);
  column();
  MPI_Irecv(others, 1, MPI_INT, 1 - rank, 1, WORLD, requests);  // @forgotten
  if (rank == 0) MPI_Send(numbers, 1, MPI_INT, 1, 42, WORLD);   // @unreceived
}

static void right_messages(int next, int previous) {
  MPI_Datatype strided = column();
  MPI_Irecv(others, 1, strided, previous, 0, WORLD, &requests[0]);
  MPI_Irecv(others + 1, 1, strided, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[1]);
  MPI_Type_free(&strided);
  MPI_Send(numbers, 4, MPI_INT, next, 0, WORLD);
  MPI_Send(numbers, 3, MPI_INT, next, 0, WORLD);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

  MPI_Isend(numbers, 1, MPI_2INT, next, 0, WORLD, &requests[0]);
  MPI_Isend(numbers, 8, MPI_PACKED, next, 0, WORLD, &requests[1]);
  for (int i = 0; i < 2; i++) MPI_Recv(others, 2, MPI_INT, previous, 0, WORLD, IGNORE);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

  MPI_Send_init(numbers, 1, MPI_INT, next, 0, WORLD, &requests[0]);
  MPI_Recv_init(others, 1, MPI_INT, previous, 0, WORLD, &requests[1]);
  for (numbers[0] = 0; numbers[0] < 3; numbers[0] = others[0] + 1) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);

  numbers[0] = rank;
  MPI_Isendrecv_replace(numbers, 1, MPI_INT, next, 0, previous, 0, WORLD, requests);
  MPI_Wait(requests, IGNORE);

  MPI_Issend(numbers, 1, MPI_FLOAT, next, 6, WORLD, requests);
  MPI_Cancel(requests);
  MPI_Wait(requests, IGNORE);
  MPI_Barrier(WORLD);
  MPI_Sendrecv(numbers, 1, MPI_INT, next, 6, others, 1, MPI_INT, previous, 6, WORLD, IGNORE);
}

static void right_collectives(void) {
  int counts[8], starts[8];
  for (int i = 0; i < size; i++) counts[i] = i, starts[i] = 8 * i;
  MPI_Bcast(numbers, rank == 0 ? 1 : 2, rank == 0 ? MPI_2INT : MPI_INT, 0, WORLD);
  MPI_Gather(rank == 1 ? MPI_IN_PLACE : numbers, 2, MPI_INT, others, rank == 1 ? 2 : 5, MPI_INT, 1, WORLD);
  MPI_Gatherv(rank == 1 ? MPI_IN_PLACE : numbers, rank, MPI_INT, others, counts, starts, MPI_INT, 1, WORLD);
  MPI_Scatterv(numbers, rank ? NULL : counts, starts, rank ? MPI_DATATYPE_NULL : MPI_INT, others, rank, MPI_INT, 0,
               WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, others, counts, starts, MPI_INT, WORLD);
  MPI_Reduce_scatter(numbers, others, counts, MPI_INT, MPI_MAX, WORLD);
  MPI_Exscan(numbers, rank ? others : NULL, 1, MPI_INT, MPI_MAX, WORLD);
  MPI_Iallreduce(MPI_IN_PLACE, numbers, 4, MPI_INT, MPI_SUM, WORLD, &requests[0]);
  MPI_Ibcast(others, 4, MPI_INT, 0, WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

  MPI_Comm half, inter;
  MPI_Comm_split(WORLD, rank == 0, 0, &half);
  MPI_Intercomm_create(half, 0, WORLD, rank == 0, 0, &inter);
  MPI_Allgather(numbers, rank == 0 ? 1 : 2, MPI_INT, others, rank == 0 ? 2 : 1, MPI_INT, inter);
  MPI_Reduce(numbers, others, 1, MPI_INT, MPI_MAX, rank == 0 ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL, inter);
  MPI_Comm_free(&inter);
  MPI_Comm_free(&half);
}

// Memory fresh from malloc, so that valgrind objects if it has not seen the data arrive.
static void right_large_transfers(int next, int previous) {
  enum { kCount = 1 << 18 };
  int *out = calloc(kCount, sizeof(int)), *in = malloc(kCount * sizeof(int)), *sum = malloc(kCount * sizeof(int));
  MPI_Irecv(in, kCount, MPI_INT, previous, 0, WORLD, requests);
  MPI_Send(out, kCount, MPI_INT, next, 0, WORLD);
  MPI_Wait(requests, IGNORE);
  MPI_Allreduce(in, sum, kCount, MPI_INT, MPI_SUM, WORLD);
  for (int i = 0; i < kCount; i += 512) {
    if (in[i] != 0 || sum[i] != 0) MPI_Abort(WORLD, 3);
  }
  free(out), free(in), free(sum);
}

SCENARIO(right) {
  right_messages((rank + 1) % size, (rank + size - 1) % size);
  right_collectives();
  right_large_transfers((rank + 1) % size, (rank + size - 1) % size);
}
