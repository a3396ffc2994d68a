// Another tool on the profiling interface. It says how many barriers it saw.

#include <mpi.h>

#include <cstdio>

static int barriers = 0;

int MPI_Barrier(MPI_Comm comm) {
  ++barriers;
  return PMPI_Barrier(comm);
}

int MPI_Finalize() {
  std::printf("the other profiler saw %d barriers\n", barriers);
  return PMPI_Finalize();
}
