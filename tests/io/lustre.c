// The program replaces system calls with those of a Lustre client, which keeps a layout and notes whom it writes to.
#define _GNU_SOURCE
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/vfs.h>

#include "io/files.h"

enum { UNIT = 128 << 10, SERVERS = 6, PIECE = 5000, PIECES = 200 };

static struct Layout {
  uint32_t magic, pattern, object[4], unit;
  uint16_t servers, first;
} layout;
static int has_written[SERVERS];

int statfs(const char* path, struct statfs* facts) { return (void)path, facts->f_type = 0x0bd00bd0, 0; }
int fstatfs(int descriptor, struct statfs* facts) { return (void)descriptor, statfs("", facts); }

int ioctl(int descriptor, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  struct Layout* record = va_arg(arguments, void*);
  va_end(arguments);
  if (request == _IOW('f', 154, long)) return layout = *record, 0;
  if (request == _IOW('f', 155, long)) return *record = layout, 0;
  return (int)syscall(SYS_ioctl, descriptor, request, record);
}

ssize_t pwritev(int descriptor, const struct iovec* pieces, int count, off_t offset) {
  const ssize_t written = syscall(SYS_pwritev, descriptor, pieces, count, offset, 0);
  for (off_t stripe = offset / UNIT; stripe * UNIT < offset + written; stripe++) has_written[stripe % SERVERS] = 1;
  return written;
}

// A server's lock changes hands whenever it has several writers.
static int conflicts_in_writing(const char* policy) {
  static char bytes[PIECES * PIECE];
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "striping_unit", "131000");
  MPI_Info_set(info, "striping_factor", "6");
  MPI_Info_set(info, "romio_cb_write", policy);
  MPI_File file;
  enter_test_folder();
  OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                   info, &file));
  MPI_Info_free(&info);
  CHECK(world_rank != 0 || (layout.magic == 0x0bd10bd0 && layout.unit == UNIT && layout.servers == SERVERS));

  memset(has_written, 0, sizeof has_written);
  memset(bytes, world_rank + 1, sizeof bytes);
  const MPI_Offset start = (MPI_Offset)sizeof bytes * world_rank;
  OK(MPI_File_write_at_all(file, start, bytes, sizeof bytes, MPI_BYTE, MPI_STATUS_IGNORE));
  memset(bytes, 0, sizeof bytes);
  OK(MPI_File_read_at_all(file, start, bytes, sizeof bytes, MPI_BYTE, MPI_STATUS_IGNORE));
  for (size_t i = 0; i < sizeof bytes; i++) CHECK_EQ(bytes[i], world_rank + 1);
  OK(MPI_File_close(&file));

  int conflicts = 0;
  MPI_Allreduce(MPI_IN_PLACE, has_written, SERVERS, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  for (int server = 0; server < SERVERS; server++) conflicts += has_written[server] - 1;
  return conflicts;
}

TEST(each_server_has_one_writer) {
  CHECK_EQ(conflicts_in_writing("automatic"), 0);
  CHECK_EQ(conflicts_in_writing("disable"), SERVERS * (world_size - 1));
}
