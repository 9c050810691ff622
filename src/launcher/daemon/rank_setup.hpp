#pragma once

#include "launcher/tree/orders.hpp"
#include "os/process.hpp"

namespace tutti::launcher {

// The executable, arguments, directory and environment that a program's ranks on this host share.
// Nothing if there is no such command.
std::optional<os::ProcessSetup> prepare_program(const wire::Program& program);

void run_under_gdb(os::ProcessSetup& setup);

struct RankNumbers {
  int rank;
  int size;
  int local_rank;
  int local_size;
};

// Sets the variables from which scripts and programs written for other launchers learn their rank.
void announce(const RankNumbers& numbers, os::Environment& environment);

// Open MPI speaks no PMI-1, so a private copy of it would make each rank a world of one. This has its MPI_Init fail.
void keep_open_mpi_from_running_alone(os::Environment& environment);

}  // namespace tutti::launcher
