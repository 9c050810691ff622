// Has a bug that seldom shows, for mpiexec --shake to find: rank 0 takes the results to arrive in the order of the
// ranks.
//
//   mpicc -g gather_bug.c -o gather_bug && mpiexec --shake 1 --record run -n 3 ./gather_bug
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int rank = 0, size = 0, wrong = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  int square = rank * rank;
  usleep(20000 * (rank == 0 ? size : rank));  // higher ranks have more to do, and rank 0 the most
  if (rank > 0) MPI_Send(&square, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  for (int worker = 1; rank == 0 && worker < size; worker++) {
    MPI_Recv(&square, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("%d squared is %d\n", worker, square);
    wrong |= square != worker * worker;
  }

  MPI_Finalize();
  return wrong;
}
