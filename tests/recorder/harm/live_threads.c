// live_threads N: N threads are alive at once. Each makes 10 calls, and 10 more when all have.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_barrier_t all;

static void* task(void* unused) {
  for (int i = 0, size; i < 20; i++) {
    if (i == 10) pthread_barrier_wait(&all);
    MPI_Comm_size(MPI_COMM_SELF, &size);
  }
  return unused;
}

int main(int argc, char** argv) {
  static pthread_t threads[10000];
  int provided, count = argc == 2 ? atoi(argv[1]) : 1;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  pthread_barrier_init(&all, NULL, count);
  for (int i = 0; i < count; i++) {
    if (pthread_create(&threads[i], NULL, task, NULL) != 0) return 1;
  }
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
  MPI_Finalize();
  puts("ok");
}
