// growing_results MIB: adds a mebibyte to its results after every 20,000 MPI calls.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  static char part[1 << 20];
  FILE* results = argc == 2 ? fopen("results.bin", "w") : NULL;
  if (!results) return 2;
  MPI_Init(&argc, &argv);
  for (int left = atoi(argv[1]); left > 0; left--) {
    for (int i = 0; i < 20000; i++) MPI_Barrier(MPI_COMM_SELF);
    if (fwrite(part, sizeof part, 1, results) != 1 || fflush(results) != 0) return perror("results.bin"), 1;
  }
  MPI_Finalize();
  puts("ok");
}
