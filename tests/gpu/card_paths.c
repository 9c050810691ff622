// Which way the data takes through a network card that reaches devices.
#include "counts.h"

// Tutti asks the provider for FI_HMEM only where there is a GPU.
__attribute__((constructor)) static void load_driver(void) { driver_symbol("stand_in_value"); }

TEST(long_messages_never_cross_the_bus_and_freed_memory_is_let_go) {
  use_device(0);
  MPI_Barrier(MPI_COMM_WORLD);  // a first message does not wait to learn what the link can do
  for (int value = 1; value < 4; value++) {
    pass_fresh_memory(DEVICE, LONG_MESSAGE, value, "");
    CHECK_COUNT("bytes_on_bus", 0);
  }
  await_zero("registrations");
}

TEST(memory_that_the_card_refuses_is_staged) {
  pass_fresh_memory(DEVICE, LONG_MESSAGE, 4, world_rank == 1 ? "card_refuses" : "");
  CHECK_COUNT("bytes_on_bus", LONG_MESSAGE);
}

TEST(memory_that_may_move_is_packed_on_its_device) {
  pass_fresh_memory(POOL, 9 << 20, 5, "");
  CHECK_COUNT("bytes_on_bus", 0);
}

TEST(the_other_side_may_be_the_hosts_memory) {
  for (int host = 0; host < 2; host++) {
    pass_fresh_memory(world_rank == host ? HOST : DEVICE, LONG_MESSAGE, 6 + host, "");
    CHECK_COUNT("bytes_on_bus", 0);
  }
}
