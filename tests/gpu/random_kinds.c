// Linked to another test, this moves the buffers of its calls to memory of random kinds, and their results back.
// They must have no gaps.
#define TEST_NO_MAIN
#include "gpu.h"

typedef struct Moved {
  void* original;  // null if nothing goes back
  char* copy;
  size_t size;
  Kind kind;
  MPI_Request request;
  struct Moved* next;
} Moved;

static _Thread_local Moved* latest;

static void* move(const void* buffer, MPI_Count count, MPI_Datatype type, int is_written) {
  static _Thread_local uint64_t seed;
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (seed == 0) seed = 5 + rank;
  int size = 0;
  if (buffer == MPI_IN_PLACE || !buffer || count == 0) return (void*)buffer;
  PMPI_Type_size(type, &size);
  Moved* moved = malloc(sizeof *moved);
  *moved = (Moved){is_written ? (void*)buffer : NULL,
                   NULL,
                   count * size,
                   (Kind)random_below(&seed, KINDS),
                   MPI_REQUEST_NULL,
                   latest};
  use_device(0);
  moved->copy = allocate(moved->kind, moved->size);
  copy_any(moved->copy, buffer, moved->size);
  return (latest = moved)->copy;
}
#define IN(buffer, count, type) move(buffer, count, type, 0)
#define OUT(buffer, count, type) move(buffer, count, type, 1)

// Ends the moves of a request, or those that belong to none.
static int move_back(MPI_Request request, int code) {
  for (Moved** link = &latest; *link;) {
    Moved* moved = *link;
    if (moved->request != request) {
      link = &moved->next;
      continue;
    }
    if (moved->original) copy_any(moved->original, moved->copy, moved->size);
    release(moved->kind, moved->copy);
    *link = moved->next;
    free(moved);
  }
  return code;
}
#define ENDING(call) move_back(MPI_REQUEST_NULL, P##call)

static int tie_to(const MPI_Request* request, int code) {
  if (latest && latest->request == MPI_REQUEST_NULL) latest->request = *request;
  return code;
}

static int size_of(MPI_Comm comm) {
  int size = 0;
  PMPI_Comm_size(comm, &size);
  return size;
}

int MPI_Recv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status* status) {
  return ENDING(MPI_Recv(OUT(buf, count, datatype), count, datatype, source, tag, comm, status));
}
int MPI_Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request* request) {
  return tie_to(request, PMPI_Irecv(OUT(buf, count, datatype), count, datatype, source, tag, comm, request));
}
int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return tie_to(request, PMPI_Isend(IN(buf, count, datatype), count, datatype, dest, tag, comm, request));
}
int MPI_Issend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request* request) {
  return tie_to(request, PMPI_Issend(IN(buf, count, datatype), count, datatype, dest, tag, comm, request));
}
int MPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status* array_of_statuses) {
  MPI_Request* before = memcpy(malloc(count * sizeof(MPI_Request) + 1), array_of_requests, count * sizeof(MPI_Request));
  const int code = PMPI_Waitall(count, array_of_requests, array_of_statuses);
  for (int i = 0; i < count; i++) move_back(before[i], code);
  free(before);
  return code;
}

int MPI_Bcast(void* buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
  return ENDING(MPI_Bcast(OUT(buffer, count, datatype), count, datatype, root, comm));
}
int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
  return ENDING(MPI_Allreduce(IN(sendbuf, count, datatype), OUT(recvbuf, count, datatype), count, datatype, op, comm));
}
int MPI_Reduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root,
               MPI_Comm comm) {
  return ENDING(
      MPI_Reduce(IN(sendbuf, count, datatype), OUT(recvbuf, count, datatype), count, datatype, op, root, comm));
}
int MPI_Reduce_scatter_block(const void* sendbuf, void* recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op,
                             MPI_Comm comm) {
  const int all = recvcount * size_of(comm);
  return ENDING(MPI_Reduce_scatter_block(IN(sendbuf, all, datatype),
                                         OUT(recvbuf, sendbuf == MPI_IN_PLACE ? all : recvcount, datatype), recvcount,
                                         datatype, op, comm));
}
int MPI_Allgather(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
                  MPI_Datatype recvtype, MPI_Comm comm) {
  const int all = recvcount * size_of(comm);
  return ENDING(MPI_Allgather(IN(sendbuf, sendcount, sendtype), sendcount, sendtype, OUT(recvbuf, all, recvtype),
                              recvcount, recvtype, comm));
}
int MPI_Alltoall(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
                 MPI_Datatype recvtype, MPI_Comm comm) {
  const int all = recvcount * size_of(comm);
  return ENDING(MPI_Alltoall(IN(sendbuf, all, sendtype), sendcount, sendtype, OUT(recvbuf, all, recvtype), recvcount,
                             recvtype, comm));
}

int MPI_Put(const void* origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
            MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win) {
  return PMPI_Put(IN(origin_addr, origin_count, origin_datatype), origin_count, origin_datatype, target_rank,
                  target_disp, target_count, target_datatype, win);
}
int MPI_Get(void* origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
            int target_count, MPI_Datatype target_datatype, MPI_Win win) {
  return PMPI_Get(OUT(origin_addr, origin_count, origin_datatype), origin_count, origin_datatype, target_rank,
                  target_disp, target_count, target_datatype, win);
}
int MPI_Fetch_and_op(const void* origin_addr, void* result_addr, MPI_Datatype datatype, int target_rank,
                     MPI_Aint target_disp, MPI_Op op, MPI_Win win) {
  return PMPI_Fetch_and_op(IN(origin_addr, 1, datatype), OUT(result_addr, 1, datatype), datatype, target_rank,
                           target_disp, op, win);
}
int MPI_Win_fence(int assert, MPI_Win win) { return ENDING(MPI_Win_fence(assert, win)); }
int MPI_Win_complete(MPI_Win win) { return ENDING(MPI_Win_complete(win)); }
int MPI_Win_flush(int rank, MPI_Win win) { return ENDING(MPI_Win_flush(rank, win)); }
int MPI_Win_unlock(int rank, MPI_Win win) { return ENDING(MPI_Win_unlock(rank, win)); }
int MPI_Win_unlock_all(MPI_Win win) { return ENDING(MPI_Win_unlock_all(win)); }
