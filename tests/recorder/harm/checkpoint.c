// usage: checkpoint SECONDS [STATE]
// Shares out the work in 20 steps, and writes results.txt. A run that finds the file STATE has nothing to do.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

int main(int argc, char** argv) {
  enum { steps = 20 };
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const char* state = argc > 2 ? argv[2] : "state.chk";
  FILE* results = rank == 0 ? fopen("results.txt", "w") : NULL;
  for (int step = access(state, F_OK) == 0 ? steps : 0; step < steps; step++) {
    for (const double end = cpu_seconds() + atof(argv[1]) / steps / ranks; cpu_seconds() < end;)
      for (volatile int i = 0; i < 100000; i++) continue;
    MPI_Barrier(MPI_COMM_WORLD);
  }
  if (results) fprintf(results, "%d ranks\n", ranks);
  if (rank == 0) fclose(fopen(state, "w"));
  MPI_Finalize();
  puts("ok");
}
