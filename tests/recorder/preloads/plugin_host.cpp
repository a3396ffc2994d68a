// plugin_host PLUGIN ARGUMENT...: a program without MPI, which gets it late and privately from a plug-in.

#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** argv) {
  // Programs that can run with or without MPI look for it like this.
  int initialized = 0;
  if (void* ask = dlsym(RTLD_DEFAULT, "MPI_Initialized")) reinterpret_cast<int (*)(int*)>(ask)(&initialized);
  void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (initialized || !plugin) {
    std::fprintf(stderr, "%s\n", initialized ? "MPI claims to be running" : dlerror());
    return 1;
  }
  const int status =
      reinterpret_cast<int (*)(int, char**)>(dlsym(plugin, "run_scenario"))(argc - 1, argv + 1);
  dlclose(plugin);
  return status;
}
