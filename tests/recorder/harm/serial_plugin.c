// Of two plug-ins, one brings MPI and the other a serial stand-in for it, as some builds of solvers do.
// With -DSTAND_IN this file is the stand-in; with -DPLUGIN a plug-in; with neither, the program.
#include <dlfcn.h>
#include <stdio.h>

#if defined(STAND_IN)
int MPI_Init(int* argc, char*** argv) { return argc || argv; }
int MPI_Get_version(int* major, int* minor) { return *major = *minor = 0; }
int MPI_Finalize(void) { return 0; }
#elif defined(PLUGIN)
int MPI_Init(int*, char***), MPI_Get_version(int*, int*), MPI_Finalize(void);

int version(void) {
  int major, minor;
  MPI_Init(NULL, NULL);
  MPI_Get_version(&major, &minor);
  MPI_Finalize();
  return major;
}
#else
int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    int (*version)(void) = dlsym(dlopen(argv[i], RTLD_NOW | RTLD_LOCAL), "version");
    printf("%s has version %d\n", argv[i], version());
  }
}
#endif
