// Stands for a library such as PETSc, between the program and MPI.
#include <mpi.h>

int receive_in_library(int source) {
  int value = 0;
  MPI_Recv(&value, 1, MPI_INT, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return value;
}
