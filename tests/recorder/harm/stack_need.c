// Prints how many bytes of a fiber's stack each kind of call has needed at most. The calls are repeated until
// the recorder has walked, sampled, flushed and reached its limit. Link it with -z now.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

enum { paint = 0x5a, kinds = 8 };
static unsigned char stack[1 << 18];
static MPI_Request requests[40];
static MPI_Status* volatile no_statuses = MPI_STATUSES_IGNORE;
static MPI_Comm line;
static int value, sum, one = 1, zero = 0, pair[2], ones[2] = {1, 1}, places[2] = {0, 1};

static void call(int kind) {
  const MPI_Comm self = MPI_COMM_SELF;
  if (kind == 0) MPI_Comm_rank(self, &value);
  if (kind == 1) MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, self);
  if (kind == 2) MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, self, MPI_STATUS_IGNORE);
  if (kind == 3) MPI_Testall(40, requests, &value, no_statuses);
  if (kind == 4) MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, self);
  if (kind == 5) MPI_Alltoallv(&value, &one, &zero, MPI_INT, &sum, &one, &zero, MPI_INT, self);
  if (kind == 6) MPI_Neighbor_alltoallv(places, ones, places, MPI_INT, pair, ones, places, MPI_INT, line);
  if (kind == 7) MPI_Barrier(self);
}

static void task(int kind) {
  for (int i = 0; i < 12000; i++) {
    call(kind);
    for (volatile int work = 0; i % 1000 == 0 && work < 1000000; work++) continue;
  }
}

static void* measure(void* kind) {
  ucontext_t scheduler, fiber;
  memset(stack, paint, sizeof stack);
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  fiber.uc_link = &scheduler;
  makecontext(&fiber, (void (*)(void))task, 1, *(int*)kind);
  swapcontext(&scheduler, &fiber);
  size_t untouched = 0;
  while (stack[untouched] == paint) untouched++;
  printf("%zu\n", sizeof stack - untouched);
  return NULL;
}

int main(int argc, char** argv) {
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &value);
  MPI_Cart_create(MPI_COMM_SELF, 1, &one, &one, 0, &line);
  for (int i = 0; i < 40; i++) requests[i] = MPI_REQUEST_NULL;
  for (int kind = 0; kind < kinds; kind++) {
    pthread_t thread;  // a new one, whose first call is on the fiber
    pthread_create(&thread, NULL, measure, &kind);
    pthread_join(thread, NULL);
  }
  MPI_Finalize();
}
