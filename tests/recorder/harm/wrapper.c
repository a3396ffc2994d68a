// wrapper [COMMAND]: an MPI program that only starts the real job, as `gpaw -P` does. Without one it is that
// job.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc == 2 && system(argv[1]) != 0) return 1;
  if (argc == 1) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  puts("ok");
}
