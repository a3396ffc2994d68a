// Holds the lock of the loader's list, as an unwinder or a garbage collector does, and waits for a thread
// that makes its first MPI calls.
#define _GNU_SOURCE
#include <link.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>

static void* task(void* unused) {
  int size;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Barrier(MPI_COMM_SELF);
  return unused;
}

static int visit(struct dl_phdr_info* object, size_t size, void* data) {
  pthread_t thread;
  pthread_create(&thread, NULL, task, data);
  pthread_join(thread, NULL);
  return object && size > 0;
}

int main(int argc, char** argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  dl_iterate_phdr(visit, NULL);
  MPI_Finalize();
  puts("ok");
}
