// One library asks the kernel something before it is relocated, to choose its code for the CPU. Another asks
// MPI something in its destructor. -DKERNELS gives the first, -DPLUGIN the second, and neither the program.
#include <dlfcn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(KERNELS)
static int plain(void) { return 0; }
static int fast(void) { return 1; }
static int (*choose(void))(void) {
  return syscall(SYS_getpid) > 0 && prctl(PR_GET_DUMPABLE) >= 0 ? fast : plain;
}
static int kernel(void) __attribute__((ifunc("choose")));
int is_fast(void) { return kernel(); }
#elif defined(PLUGIN)
int MPI_Finalized(int*);

__attribute__((destructor)) static void clean_up(void) {
  int is_finalized;
  MPI_Finalized(&is_finalized);
}
#else
int is_fast(void);

int main(void) {
  for (int i = 0; i < 2; i++) {
    void* plugin = dlopen("./late.so", RTLD_NOW);
    if (!plugin || dlclose(plugin) != 0 || !is_fast()) return 1;
  }
  puts("ok");
}
#endif
