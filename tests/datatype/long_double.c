// Every way for a long double to travel. The ranks may differ in its format, so the values fit 64 bits of precision.
#include <stddef.h>

#include "support/check.h"

#define WORLD MPI_COMM_WORLD
enum { COUNT = 30000 };

static long double value_of(int rank, int index) { return (rank + 1) * (index + 0x1p-40L); }

TEST(in_messages_whose_frames_cut_elements) {
  static struct Item {
    char tag;
    long double value;
  } items[COUNT];
  MPI_Datatype type;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct Item, value)},
                         (MPI_Datatype[]){MPI_CHAR, MPI_LONG_DOUBLE}, &type);
  MPI_Type_commit(&type);
  for (int i = 0; i < COUNT; i++) items[i] = (struct Item){(char)(i % 100), value_of(world_rank, i)};
  const int next = (world_rank + 1) % world_size, last = (world_rank + world_size - 1) % world_size;
  MPI_Sendrecv_replace(items, COUNT, type, next, 0, last, 0, WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < COUNT; i++) CHECK(items[i].tag == i % 100 && items[i].value == value_of(last, i));
  MPI_Bcast(items, COUNT, type, 1, WORLD);
  for (int i = 0; i < COUNT; i++) CHECK(items[i].value == value_of(0, i));
  MPI_Type_free(&type);
}

TEST(in_reductions) {
  static long double sums[COUNT];
  for (int i = 0; i < COUNT; i++) sums[i] = value_of(world_rank, i);
  MPI_Allreduce(MPI_IN_PLACE, sums, COUNT, MPI_LONG_DOUBLE, MPI_SUM, WORLD);
  for (int i = 0; i < COUNT; i++) CHECK(sums[i] == value_of(world_size * (world_size + 1) / 2 - 1, i));
  struct {
    long double value;
    int rank;
  } best = {value_of(world_rank, 1), world_rank};
  MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_LONG_DOUBLE_INT, MPI_MAXLOC, WORLD);
  CHECK(best.rank == world_size - 1 && best.value == value_of(best.rank, 1));
}

TEST(in_windows) {
  long double *cells, own = value_of(world_rank, 3), got = 0;
  const int next = (world_rank + 1) % world_size, last = (world_rank + world_size - 1) % world_size;
  MPI_Win window;
  MPI_Win_allocate(3 * sizeof own, sizeof own, MPI_INFO_NULL, WORLD, &cells, &window);
  cells[1] = cells[2] = own;
  MPI_Win_fence(0, window);
  MPI_Put(&own, 1, MPI_LONG_DOUBLE, next, 0, 1, MPI_LONG_DOUBLE, window);
  MPI_Accumulate(&own, 1, MPI_LONG_DOUBLE, next, 1, 1, MPI_LONG_DOUBLE, MPI_SUM, window);
  MPI_Get(&got, 1, MPI_LONG_DOUBLE, next, 2, 1, MPI_LONG_DOUBLE, window);
  MPI_Win_fence(0, window);
  CHECK(cells[0] == value_of(last, 3) && cells[1] == own + cells[0] && got == value_of(next, 3));
  MPI_Win_free(&window);
}

TEST(as_binary128_when_packed) {
  unsigned char packed[16], external[16];
  const long double one_and_a_half = 1.5L;
  MPI_Pack(&one_and_a_half, 1, MPI_LONG_DOUBLE, packed, 16, &(int){0}, WORLD);
  MPI_Pack_external("external32", &one_and_a_half, 1, MPI_LONG_DOUBLE, external, 16, &(MPI_Aint){0});
  CHECK(packed[15] == 0x3f && packed[14] == 0xff && packed[13] == 0x80 && external[0] == 0x3f && external[2] == 0x80);
}
