// The main thread ends early. Of the others, one ends inside an MPI call, from a callback, and one changes
// the process's user, which signals them all.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void leave(void* in, void* out, int* count, MPI_Datatype* type) {
  if (in && out && count && type) pthread_exit(NULL);
}

static void* reduce(void* unused) {
  int in = 0, out = 0;
  MPI_Op operation;
  MPI_Op_create(leave, 1, &operation);
  MPI_Reduce_local(&in, &out, 1, MPI_INT, operation);
  return unused;
}

static void* job(void* main_thread) {
  pthread_t thread;
  pthread_join((pthread_t)main_thread, NULL);
  for (int i = 0; i < 20; i++) {
    pthread_create(&thread, NULL, reduce, NULL);
    if (setuid(getuid()) != 0) exit(1);
    pthread_join(thread, NULL);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  puts("ok");
  exit(0);
}

int main(void) {
  int provided;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
  pthread_t thread;
  pthread_create(&thread, NULL, job, (void*)pthread_self());
  pthread_exit(NULL);
}
