// Traps on every floating-point exception, an inexact result included, and calls MPI from many places.
#define _GNU_SOURCE
#include <fenv.h>
#include <mpi.h>
#include <stdio.h>

static int rank;

__attribute__((noinline)) static void descend(int depth) {
  if (depth > 0) descend(depth - 1);
  if (depth > 0) descend(depth - 1);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  rank++;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_ALL_EXCEPT);
  descend(13);
  const int raised = fetestexcept(FE_ALL_EXCEPT);
  fedisableexcept(FE_ALL_EXCEPT);
  MPI_Finalize();
  if (raised) return 1;
  puts("ok");
}
