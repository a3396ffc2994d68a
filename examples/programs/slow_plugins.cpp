// Preloaded, this makes Open MPI's plug-ins slow to load, as a busy file server does to MPI_Init.

#include <dlfcn.h>

#include <chrono>
#include <cstring>
#include <thread>

extern "C" void* dlopen(const char* file, int mode) {
  static const auto next = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"));
  if (file != nullptr && std::strstr(file, "/mca_") != nullptr) {
    std::this_thread::sleep_for(std::chrono::milliseconds(40));
  }
  return next(file, mode);
}
