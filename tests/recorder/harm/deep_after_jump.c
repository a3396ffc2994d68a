// Leaves an MPI call by longjmp, and then calls MPI from below an array that leaves the old frame as it was.
#include <mpi.h>
#include <setjmp.h>
#include <stdio.h>

static jmp_buf before;

static void jump(void* in, void* out, int* count, MPI_Datatype* type) {
  if (in && out && count && type) longjmp(before, 1);
}

__attribute__((noinline)) static void reduce(MPI_Op operation) {
  volatile int room[1000];
  room[0] = 0;
  MPI_Reduce_local((int*)room, (int*)room + 1, 1, MPI_INT, operation);
  room[0] = 1;
}

__attribute__((noinline)) static void go_on(void) {
  int untouched[10000];
  for (int i = 0; i < 100; i++) MPI_Comm_size(MPI_COMM_SELF, untouched);
}

int main(int argc, char** argv) {
  MPI_Op operation;
  MPI_Init(&argc, &argv);
  MPI_Op_create(jump, 1, &operation);
  if (setjmp(before) == 0) reduce(operation);
  go_on();
  MPI_Finalize();
  puts("ok");
}
