// A plug-in whose constructor waits for a thread that sends one message to nobody.

#include <mpi.h>
#include <pthread.h>

namespace {

[[gnu::constructor]] void on_load() {
  const auto send = [](void*) -> void* {
    MPI_Send(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    return nullptr;
  };
  pthread_t thread{};
  pthread_create(&thread, nullptr, send, nullptr);
  pthread_join(thread, nullptr);
}

}  // namespace
