// Every call is made twice: on the host's memory, and on twins of random kinds. The results must have the same bits.

#include <unistd.h>

#include "gpu.h"

enum { ROUNDS = 10, MOST_RANKS = 8, MOST_PAIRS = 4 };
#define WORLD MPI_COMM_WORLD

// `at[0]` is the host's.
typedef struct {
  char* at[2];
  size_t size;
  Kind kind;
  int device;
} Pair;

static Pair pairs[MOST_PAIRS];
static int pair_count;
static uint64_t own_seed, common_seed = 1;

static int draw(uint64_t* seed, int limit) { return (int)random_below(seed, limit); }

// Full of floats that are small multiples of 0.1, so that the order of a sum shows.
static char** twins(size_t size) {
  if (own_seed == 0) own_seed = 77 + world_rank;
  Pair* pair = &pairs[pair_count++];
  const int kind = draw(&own_seed, KINDS + 2);
  *pair = (Pair){{malloc(size + 4)}, size + 4, kind < KINDS ? kind : DEVICE, draw(&own_seed, 3) / 2};
  for (size_t i = 0; i < pair->size / 4; i++) ((float*)pair->at[0])[i] = 0.1F * (float)draw(&own_seed, 19);
  memset(pair->at[0] + pair->size / 4 * 4, 1, pair->size % 4);
  use_device(pair->device);
  pair->at[1] = allocate(pair->kind, pair->size);
  copy_any(pair->at[1], pair->at[0], pair->size);
  return pair->at;
}

static void compare_and_free(const char* call) {
  for (; pair_count > 0; pair_count--) {
    const Pair* pair = &pairs[pair_count - 1];
    char* found = malloc(pair->size);
    use_device(pair->device);
    copy_any(found, pair->at[1], pair->size);
    check_equal(memcmp(found, pair->at[0], pair->size), 0, call, __FILE__, pair->kind);
    free(found);
    free(pair->at[0]);
    release(pair->kind, pair->at[1]);
  }
}

// The statements see `side`. Before them stand `in` and `out`, each with room for `blocks` times `span`.
#define ON_BOTH_SIDES(blocks, ...)                                    \
  do {                                                                \
    char **ins = twins((blocks)*span), **outs = twins((blocks)*span); \
    for (int side = 0; side < 2; side++) {                            \
      char *in = ins[side], *out = outs[side];                        \
      (void)in;                                                       \
      __VA_ARGS__;                                                    \
    }                                                                 \
    compare_and_free(#__VA_ARGS__);                                   \
  } while (0)

// `count` of `type` are `floats` floats, which lie within `span` bytes.
static MPI_Datatype type;
static int count, floats;
static size_t span;

static void draw_shape(int round, int longest) {
  const int sizes[] = {1, 9, 700, 9000, 40000, 170000, 400000};
  int wanted = sizes[round % 7];
  wanted = (wanted < longest ? wanted : longest) + draw(&common_seed, 4);
  MPI_Type_contiguous(1, MPI_FLOAT, &type);
  for (int depth = draw(&common_seed, 3); depth > 0; depth--) {
    MPI_Datatype inner = type;
    const int length = 1 + draw(&common_seed, 4), lengths[] = {length, 1, 2}, places[] = {3, 9, 0};
    draw(&common_seed, 2) ? MPI_Type_vector(5, length, length + 1, inner, &type)
                          : MPI_Type_indexed(3, lengths, places, inner, &type);
    MPI_Type_free(&inner);
  }
  MPI_Type_commit(&type);
  int size = 0;
  MPI_Aint lower = 0, extent = 0;
  MPI_Type_size(type, &size);
  MPI_Type_get_extent(type, &lower, &extent);
  count = 1 + wanted * 4 / size;
  floats = count * size / 4;
  span = (size_t)count * extent;
}
#define FOR_SHAPES(longest) \
  for (int round = 0; round < ROUNDS && (draw_shape(round, longest), 1); MPI_Type_free(&type), round++)

static int after(int distance) { return (world_rank + world_size + distance) % world_size; }

typedef int Send(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);

TEST(messages_in_every_mode) {
  static char room[8 << 20];
  MPI_Buffer_attach(room, sizeof room);
  FOR_SHAPES(1 << 20) {
    MPI_Request requests[2];
    MPI_Message message;
    Send* const sends[] = {MPI_Isend, MPI_Issend, MPI_Ibsend};
    ON_BOTH_SIDES(1, MPI_Irecv(out, count, type, after(-1), 0, WORLD, &requests[0]);
                  sends[round % 3](in, count, type, after(1), 0, WORLD, &requests[1]);
                  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    ON_BOTH_SIDES(1, MPI_Isend(in, count, type, after(1), 1, WORLD, requests);
                  MPI_Mprobe(MPI_ANY_SOURCE, 1, WORLD, &message, MPI_STATUS_IGNORE);
                  MPI_Mrecv(out, floats + 1, MPI_FLOAT, &message, MPI_STATUS_IGNORE);
                  MPI_Wait(requests, MPI_STATUS_IGNORE));
    ON_BOTH_SIDES(
        1, MPI_Sendrecv(in, floats, MPI_FLOAT, after(1), 0, out, count, type, after(-1), 0, WORLD, MPI_STATUS_IGNORE));
    ON_BOTH_SIDES(1, CHECK_FAILS(MPI_Sendrecv(in, count, type, after(1), 0, out, floats - 1, MPI_FLOAT, after(-1), 0,
                                              WORLD, MPI_STATUS_IGNORE),
                                 MPI_ERR_TRUNCATE));
    ON_BOTH_SIDES(1, MPI_Sendrecv_replace(out, count, type, after(1), 0, after(-1), 0, WORLD, MPI_STATUS_IGNORE));
    ON_BOTH_SIDES(1, MPI_Recv_init(out, count, type, after(-1), 0, WORLD, &requests[0]);
                  MPI_Send_init(in, count, type, after(1), 0, WORLD, &requests[1]);
                  for (int i = 0; i < 2; i++) MPI_Startall(2, requests), MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
                  MPI_Request_free(&requests[0]); MPI_Request_free(&requests[1]));
#if MPI_VERSION >= 4
    ON_BOTH_SIDES(2, MPI_Precv_init(out, 2, count, type, after(-1), 0, WORLD, MPI_INFO_NULL, &requests[0]);
                  MPI_Psend_init(in, 2, count, type, after(1), 0, WORLD, MPI_INFO_NULL, &requests[1]);
                  MPI_Startall(2, requests); MPI_Pready(1, requests[1]); MPI_Pready(0, requests[1]);
                  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); MPI_Request_free(&requests[0]);
                  MPI_Request_free(&requests[1]));
#endif
  }
  void* detached = NULL;
  int size = 0;
  MPI_Buffer_detach(&detached, &size);
}

static void subtract(void* left, void* right, int* length, MPI_Datatype* unused) {
  (void)unused;
  for (int i = 0; i < *length; i++) ((float*)right)[i] -= ((float*)left)[i];
}

TEST(collectives_in_every_form) {
  MPI_Op own_op;
  MPI_Op_create(subtract, 0, &own_op);
  MPI_Comm ring;
  MPI_Cart_create(WORLD, 1, &world_size, (int[]){1}, 0, &ring);
  FOR_SHAPES(50000) {
    const int root = round % world_size, all = world_size + 1;
    const MPI_Op op = round % 3 ? MPI_SUM : own_op;
    int counts[MOST_RANKS], places[MOST_RANKS];
    for (int rank = 0; rank < world_size; rank++) counts[rank] = count, places[rank] = (world_size - 1 - rank) * count;
    MPI_Request request;
    ON_BOTH_SIDES(1, MPI_Bcast(out, count, type, root, WORLD));
    ON_BOTH_SIDES(all, MPI_Gather(in, floats, MPI_FLOAT, out, count, type, root, WORLD));
    ON_BOTH_SIDES(all, MPI_Scatter(in, floats, MPI_FLOAT, out, count, type, root, WORLD));
    ON_BOTH_SIDES(all, MPI_Gatherv(in, count, type, out, counts, places, type, root, WORLD));
    ON_BOTH_SIDES(all, MPI_Scatterv(in, counts, places, type, out, count, type, root, WORLD));
    ON_BOTH_SIDES(all, MPI_Allgather(in, count, type, out, floats, MPI_FLOAT, WORLD));
    ON_BOTH_SIDES(all, MPI_Allgatherv(MPI_IN_PLACE, 0, type, out, counts, places, type, WORLD));
    ON_BOTH_SIDES(all, MPI_Alltoall(in, count, type, out, floats, MPI_FLOAT, WORLD));
    ON_BOTH_SIDES(all, MPI_Alltoall(MPI_IN_PLACE, 0, type, out, count, type, WORLD));
    ON_BOTH_SIDES(all, MPI_Ialltoallv(in, counts, places, type, out, counts, places, type, WORLD, &request);
                  MPI_Wait(&request, MPI_STATUS_IGNORE));
    ON_BOTH_SIDES(2, MPI_Neighbor_alltoall(in, count, type, out, floats, MPI_FLOAT, ring));
    ON_BOTH_SIDES(1, MPI_Reduce(in, out, floats, MPI_FLOAT, op, root, WORLD));
    ON_BOTH_SIDES(1, MPI_Allreduce(in, out, floats, MPI_FLOAT, op, WORLD));
    ON_BOTH_SIDES(1, MPI_Iallreduce(MPI_IN_PLACE, out, count, type, MPI_SUM, WORLD, &request);
                  MPI_Wait(&request, MPI_STATUS_IGNORE));
#if MPI_VERSION >= 4
    ON_BOTH_SIDES(1, MPI_Allreduce_init(in, out, floats, MPI_FLOAT, op, WORLD, MPI_INFO_NULL, &request);
                  MPI_Start(&request); MPI_Wait(&request, MPI_STATUS_IGNORE); MPI_Request_free(&request));
#endif
    ON_BOTH_SIDES(all, MPI_Reduce_scatter_block(in, out, floats, MPI_FLOAT, op, WORLD));
    ON_BOTH_SIDES(1, MPI_Scan(in, out, floats, MPI_FLOAT, op, WORLD));
    ON_BOTH_SIDES(1, MPI_Exscan(in, out, floats, MPI_FLOAT, op, WORLD));
  }
  MPI_Comm_free(&ring);
  MPI_Op_free(&own_op);
}

TEST(every_predefined_operation) {
  const MPI_Op ops[] = {MPI_SUM,  MPI_PROD, MPI_MIN, MPI_MAX,  MPI_BAND,   MPI_BOR,
                        MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR, MPI_MINLOC, MPI_MAXLOC};
  const struct {
    MPI_Datatype type;
    int first_op, end_op;
  } rows[] = {{MPI_INT8_T, 0, 10}, {MPI_UINT8_T, 0, 10},     {MPI_SHORT, 0, 10},          {MPI_UINT16_T, 0, 10},
              {MPI_INT, 0, 10},    {MPI_UNSIGNED, 0, 10},    {MPI_LONG, 0, 10},           {MPI_UINT64_T, 0, 10},
              {MPI_FLOAT, 0, 4},   {MPI_DOUBLE, 0, 4},       {MPI_C_FLOAT_COMPLEX, 0, 2}, {MPI_C_DOUBLE_COMPLEX, 0, 2},
              {MPI_BYTE, 4, 7},    {MPI_DOUBLE_INT, 10, 12}, {MPI_2INT, 10, 12}};
  span = 16 * 300;
  for (size_t row = 0; row < 2 * sizeof rows / sizeof *rows; row++) {
    for (int op = rows[row / 2].first_op; op < rows[row / 2].end_op; op++) {
      ON_BOTH_SIDES(1, MPI_Reduce_local(in, out, 300, rows[row / 2].type, ops[op]));
      ON_BOTH_SIDES(2, MPI_Reduce_local(out + span, out, 300, rows[row / 2].type, ops[op]));
    }
  }
}

TEST(packing_and_files) {
  char name[64];
  int owner = getpid();
  MPI_Bcast(&owner, 1, MPI_INT, 0, WORLD);
  snprintf(name, sizeof name, "/tmp/tutti-twins-%d", owner);
  MPI_File file;
  CHECK_EQ(MPI_File_open(WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file),
           MPI_SUCCESS);
  MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
  FOR_SHAPES(1 << 20) {
    ON_BOTH_SIDES(1, MPI_Pack(in, count, type, out, (int)span + 1, (int[]){1}, WORLD));
    ON_BOTH_SIDES(1, MPI_Unpack(in, (int)span, (int[]){0}, out, count, type, WORLD));
    ON_BOTH_SIDES(1, MPI_Pack_external("external32", in, count, type, out, span, (MPI_Aint[]){0}));
    ON_BOTH_SIDES(1, MPI_Unpack_external("external32", in, span, (MPI_Aint[]){0}, out, count, type));
    MPI_Datatype comb;
    MPI_Type_create_resized(MPI_FLOAT, 0, 4L * world_size, &comb);
    MPI_Type_commit(&comb);
    MPI_File_set_view(file, 4L * world_rank, MPI_FLOAT, comb, round % 3 ? "native" : "external32", MPI_INFO_NULL);
    ON_BOTH_SIDES(1, MPI_File_write_at_all(file, 0, in, count, type, MPI_STATUS_IGNORE);
                  MPI_File_read_at_all(file, 0, out, floats, MPI_FLOAT, MPI_STATUS_IGNORE));
    MPI_File_set_view(file, (MPI_Offset)span * world_rank, MPI_FLOAT, MPI_FLOAT, "native", MPI_INFO_NULL);
    MPI_Request request;
    ON_BOTH_SIDES(1, MPI_File_write_at(file, 0, in, floats, MPI_FLOAT, MPI_STATUS_IGNORE);
                  MPI_File_iread_at(file, 0, out, count, type, &request); MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Barrier(WORLD);
    MPI_Type_free(&comb);
  }
  MPI_File_close(&file);
}

static void access_window(int round, char* in, char* out, char* exposed) {
  const int is_dynamic = round % 3 == 0, target = after(1);
  MPI_Win window;
  MPI_Aint own = 0, start = 0;
  if (is_dynamic) {
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, exposed, 2 * (MPI_Aint)span);
    MPI_Get_address(exposed, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, after(-1), 0, &start, 1, MPI_AINT, target, 0, WORLD, MPI_STATUS_IGNORE);
  } else {
    MPI_Win_create(exposed, 2 * (MPI_Aint)span, 1, MPI_INFO_NULL, WORLD, &window);
  }
  MPI_Win_fence(0, window);
  MPI_Put(in, floats, MPI_FLOAT, target, start, count, type, window);
  MPI_Get(out, count, type, target, start + (MPI_Aint)span, floats, MPI_FLOAT, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
  MPI_Accumulate(in, count, type, target, start, floats, MPI_FLOAT, MPI_SUM, window);
  MPI_Win_flush(target, window);
  MPI_Get_accumulate(in, floats, MPI_FLOAT, out + span, count, type, target, start, count, type, MPI_MAX, window);
  MPI_Win_flush(target, window);
  MPI_Fetch_and_op(in, out, MPI_INT, target, start, MPI_NO_OP, window);
  MPI_Win_flush(target, window);
  MPI_Compare_and_swap(in, out, out + 2 * span, MPI_INT, target, start, window);
  MPI_Win_flush(target, window);
  MPI_Fetch_and_op(in, out, MPI_INT, target, start, MPI_SUM, window);
  MPI_Win_unlock(target, window);
  MPI_Win_free(&window);
}

TEST(windows) {
  FOR_SHAPES(50000) {
    char** exposed = twins(2 * span);
    ON_BOTH_SIDES(2, access_window(round, in, out, exposed[side]));
  }
}

TEST(long_vectors_on_ranks_whose_kinds_differ) {
  enum { EACH = 280000 };
  span = EACH * sizeof(float);
  for (int round = 0; round < 4; round++) {
    const int root = round % world_size;
    ON_BOTH_SIDES(1, MPI_Allreduce(round % 2 ? MPI_IN_PLACE : in, out, EACH, MPI_FLOAT, MPI_SUM, WORLD));
    ON_BOTH_SIDES(1, MPI_Reduce(in, out, EACH, MPI_FLOAT, MPI_SUM, root, WORLD));
    ON_BOTH_SIDES(1, MPI_Reduce_scatter_block(in, out, EACH / world_size, MPI_FLOAT, MPI_SUM, WORLD));
    ON_BOTH_SIDES(1, MPI_Bcast(out, EACH, MPI_FLOAT, root, WORLD));
  }
}
