// A plug-in is linked against a profiling tool, and calls MPI through a solver that is not.
// -DTOOL, -DSOLVER and -DPLUGIN give those; none of them the program.
#include <dlfcn.h>
#include <stdio.h>

#if defined(TOOL)
#include <mpi.h>
int MPI_Barrier(MPI_Comm communicator) { return puts("ok"), PMPI_Barrier(communicator); }
#elif defined(SOLVER)
#include <mpi.h>
int solve(void) { return MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS; }
#elif defined(PLUGIN)
#include <mpi.h>
int solve(void);
int run(void) { return MPI_Init(NULL, NULL) || MPI_Barrier(MPI_COMM_WORLD) || !solve() || MPI_Finalize(); }
#else
int main(void) {
  int (*run)(void) = dlsym(dlopen("./plugin.so", RTLD_NOW), "run");
  return run();
}
#endif
