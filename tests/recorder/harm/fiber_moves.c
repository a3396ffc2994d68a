// A fiber yields inside an MPI call, from a callback, and another thread resumes it. Meanwhile its first
// thread goes on calling MPI.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <ucontext.h>

static ucontext_t fiber, first, second;
static char stack[1 << 18];

static void yield(void* in, void* out, int* count, MPI_Datatype* type) {
  if (in && out && count && type) swapcontext(&fiber, &first);
}

static void task(void) {
  int in = 0, out = 0;
  MPI_Op operation;
  MPI_Op_create(yield, 1, &operation);
  MPI_Reduce_local(&in, &out, 1, MPI_INT, operation);
  for (int i = 0; i < 100; i++) MPI_Comm_size(MPI_COMM_SELF, &in);
}

static void* resume(void* unused) {
  swapcontext(&second, &fiber);
  return unused;
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &rank);
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  fiber.uc_link = &second;
  makecontext(&fiber, task, 0);
  swapcontext(&first, &fiber);
  pthread_t thread;
  pthread_create(&thread, NULL, resume, NULL);
  for (int i = 0; i < 100000; i++) MPI_Comm_rank(MPI_COMM_SELF, &rank);
  pthread_join(thread, NULL);
  MPI_Finalize();
  puts("ok");
}
