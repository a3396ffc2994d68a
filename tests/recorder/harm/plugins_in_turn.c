// Loads two plug-ins in turn at one address, 20 times each, from a folder that it leaves before it calls
// them. With -DKERNEL=NAME this file is a plug-in; without, the program.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#ifdef KERNEL
int KERNEL(long milliseconds) {
  for (const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
    for (volatile int i = 0; i < 100000; i++) continue;
  return MPI_Barrier(MPI_COMM_SELF) == MPI_SUCCESS;
}
#else
int main(int argc, char** argv) {
  char home[4096];
  MPI_Init(&argc, &argv);
  if (!getcwd(home, sizeof home)) return 2;
  for (volatile int turn = 0; turn < 40; turn++) {
    void* plugin = dlopen(turn % 2 ? "./solve.so" : "./mesh.so", RTLD_NOW);
    int (*kernel)(long) = plugin ? dlsym(plugin, turn % 2 ? "solve" : "mesh") : NULL;
    if (!kernel || chdir("/") != 0 || !kernel(turn % 2 ? 45 : 15) || chdir(home) != 0) return 1;
    dlclose(plugin);
  }
  MPI_Finalize();
  puts("ok");
}
#endif
