// Which way the data takes between two ranks of a host, as the stand-in counts it, and what happens when a way is shut.
#define TEST_THREAD_LEVEL MPI_THREAD_MULTIPLE

#include <mpi-ext.h>
#include <pthread.h>

#include "counts.h"

TEST(a_driver_is_noticed_when_it_comes_after_messages_that_took_the_shortcut) {
  for (int i = 0; i < 10; i++) pass(&i, 1, MPI_INT, MPI_COMM_WORLD);
  CHECK(dlopen(is_hip() ? "libamdhip64.so" : "libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) == NULL);
  use_device(0);
  pass_fresh_memory(DEVICE, 8, 1, "");
  CHECK(MPIX_CUDA_AWARE_SUPPORT && MPIX_Query_cuda_support() && MPIX_Query_rocm_support());
}

TEST(a_full_device_or_a_refused_handle_means_the_slower_way) {
  pass_fresh_memory(POOL, LONG_MESSAGE, 2, "is_full");
  CHECK_COUNT("bytes_on_bus", LONG_MESSAGE);
  pass_fresh_memory(DEVICE, LONG_MESSAGE, 3, "refuses_handles");
  set("pinnings", 0);
  pass_fresh_memory(DEVICE, LONG_MESSAGE, 4, "refuses_handles");
  CHECK_COUNT("bytes_on_bus", LONG_MESSAGE);
  CHECK_COUNT("pinnings", 0);
}

TEST(a_long_message_stays_on_the_devices_and_freed_memory_is_let_go) {
  for (int value = 1; value < 4; value++) {
    pass_fresh_memory(DEVICE, 64 << 20, value, "");
    CHECK_COUNT("bytes_on_bus", 0);
    CHECK(!stand_in("") || *stand_in("handles_open") <= world_rank);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  await_zero("handles_open");  // with no further call
  pass_fresh_memory(POOL, LONG_MESSAGE, 5, "");
  CHECK_COUNT("bytes_on_bus", 0);
}

TEST(a_handle_is_opened_once_and_the_driver_asked_once_for_each_call) {
  char* memory = filled(DEVICE, LONG_MESSAGE, 1);
  set("openings", 0);
  set("questions", 0);
  for (int i = 0; i < 3; i++) pass(memory + i, LONG_MESSAGE - i, MPI_BYTE, MPI_COMM_WORLD);
  CHECK_COUNT("openings", world_rank);
  CHECK_COUNT("questions", 3);
  release(DEVICE, memory);
}

TEST(the_driver_is_not_asked_about_memory_that_is_asserted_to_be_the_hosts) {
  MPI_Info info;
  MPI_Comm comm;
  MPI_Info_create(&info);
  MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "system");
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &comm);
  set("questions", 0);
  pass((int[]){1}, 1, MPI_INT, comm);
  int values[2] = {0};
  MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_INT, MPI_SUM, comm);
  MPI_Bcast(values, 1, MPI_INT, 0, comm);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, values, 1, MPI_INT, comm);
  CHECK_COUNT("questions", 0);
  MPI_Win win;
  MPI_Win_create(values, sizeof values, 1, info, MPI_COMM_WORLD, &win);
  MPI_Win_fence(0, win);
  set("questions", 0);
  MPI_Put(values + 1, 1, MPI_INT, 1 - world_rank, 0, 1, MPI_INT, win);
  CHECK_COUNT("questions", 0);
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
  set("questions", 0);
  MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Sendrecv_replace(values, 1, MPI_INT, 1 - world_rank, 0, 1 - world_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  CHECK_COUNT("questions", 2);
  MPI_Comm_free(&comm);
  MPI_Info_free(&info);
}

TEST(long_reductions_stay_on_the_devices) {
  char* memory = filled(DEVICE, 20 << 20, 1 + world_rank);
  set("bytes_on_bus", 0);
  MPI_Allreduce(MPI_IN_PLACE, memory, 20 << 20, MPI_INT8_T, MPI_SUM, MPI_COMM_WORLD);
  MPI_Reduce_scatter_block(MPI_IN_PLACE, memory, 10 << 20, MPI_INT8_T, MPI_SUM, MPI_COMM_WORLD);
  CHECK_COUNT("bytes_on_bus", 0);
  CHECK(byte_at(memory) == 6 && byte_at(memory + (10 << 20) - 1) == 6);
  release(DEVICE, memory);
}

TEST(a_failure_of_the_targets_device_is_the_origins_error) {
  if (!stand_in("")) return;
  char* memory = filled(DEVICE, LONG_MESSAGE, 1);
  static char values[100000];
  MPI_Win win;
  MPI_Win_create(memory, LONG_MESSAGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  set("is_broken", world_rank);
  MPI_Win_fence(0, win);
  for (int round = 0; round < 3; round++) {
    if (world_rank == 0 && round == 0) MPI_Put(values, sizeof values, MPI_CHAR, 1, 0, sizeof values, MPI_CHAR, win);
    if (world_rank == 0 && round == 1) MPI_Get(values, sizeof values, MPI_CHAR, 1, 0, sizeof values, MPI_CHAR, win);
    if (world_rank == 0 && round == 2) MPI_Accumulate(values, 9, MPI_INT8_T, 1, 0, 9, MPI_INT8_T, MPI_SUM, win);
    CHECK_EQ(class_of(MPI_Win_fence(0, win)), world_rank == 0 ? MPI_ERR_OTHER : MPI_SUCCESS);
  }
  set("is_broken", 0);
  MPI_Win_free(&win);
  release(DEVICE, memory);
}

static void pass_face(int length, long launches) {
  enum { PIECES = 4096 };
  MPI_Datatype face;
  MPI_Type_vector(PIECES, length, 2 * length, MPI_BYTE, &face);
  MPI_Type_commit(&face);
  char* memory = filled(DEVICE, 2 * PIECES * length, 1 + world_rank);
  set("launches", 0);
  pass(memory, 1, face, MPI_COMM_WORLD);
  CHECK_COUNT("launches", launches);
  CHECK(byte_at(memory + 2 * (PIECES - 1) * length) == 1 && byte_at(memory + length) == 1 + world_rank);
  release(DEVICE, memory);
  MPI_Type_free(&face);
}

TEST(a_face_takes_one_launch_on_each_side) {
  pass_face(8, 1);
  pass_face(1000, 1);
}

TEST(a_device_that_can_run_no_kernel_copies_each_run) {
  if (!stand_in("")) return;
  use_device(1);
  set("has_no_kernels", 1);
  pass_face(8, 0);
  set("has_no_kernels", 0);
  use_device(0);
}

static void* pass_from_thread(void* memory) {
  pass(memory, LONG_MESSAGE, MPI_BYTE, MPI_COMM_WORLD);
  void* context = NULL;
  if (!is_hip()) DRIVER("cuCtxGetCurrent", "", &context, 0, 0, 0);
  return context;
}

TEST(a_thread_needs_no_context_and_is_left_with_none) {
  char* memory = filled(DEVICE, LONG_MESSAGE, 6 + world_rank);
  pthread_t thread;
  void* context = NULL;
  pthread_create(&thread, NULL, pass_from_thread, memory);
  pthread_join(thread, &context);
  CHECK(context == NULL && byte_at(memory + LONG_MESSAGE - 1) == 6);
  release(DEVICE, memory);
}

TEST(a_drivers_failure_is_the_calls_error) {
  if (!stand_in("")) return;
  char* memory = filled(DEVICE, LONG_MESSAGE, 1);
  for (int round = 0; round < 3; round++) {
    const int size = round == 0 ? 100 : LONG_MESSAGE;
    set("is_broken", world_rank == round % 2 ? 0 : 1);
    set("refuses_handles", round == 1);
    set_error_handler(MPI_ERRORS_RETURN);
    const int code = pass(memory, size, MPI_BYTE, MPI_COMM_WORLD);
    set_error_handler(MPI_ERRORS_ARE_FATAL);
    CHECK_EQ(class_of(code), round == 0 && world_rank == 0 ? MPI_SUCCESS : MPI_ERR_OTHER);
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, text, (int[]){0});
    if (*stand_in("is_broken")) CHECK(strstr(text, "device 0") != NULL);
  }
  set("is_broken", 0);
  release(DEVICE, memory);
}

// tests/gpu/test_tools.py runs this under the tools.
TEST(a_send_follows_the_work_on_the_default_stream) {
  use_device(0);
  char* memory = filled(DEVICE, LONG_MESSAGE, 9 + world_rank);
  pass(memory, LONG_MESSAGE, MPI_BYTE, MPI_COMM_WORLD);
  pass(memory, 1000, MPI_BYTE, MPI_COMM_WORLD);
  CHECK_EQ(byte_at(memory), 9);
  release(DEVICE, memory);
}

TEST(a_device_may_be_reset) {
  if (is_hip()) return;
  MPI_Barrier(MPI_COMM_WORLD);
  DRIVER("cuDevicePrimaryCtxReset_v2", "", 0, 0, 0, 0);
  use_device(0);
  pass_fresh_memory(DEVICE, 100, 7, "");
  pass_fresh_memory(POOL, LONG_MESSAGE, 8, "");
}
