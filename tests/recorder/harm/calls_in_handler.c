// A handler on the stack for signals calls MPI from many places, and must find its own variables as it left
// them.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>

static int rank, changed;

__attribute__((noinline)) static void descend(int depth) {
  if (depth > 0) descend(depth - 1);
  if (depth == 0) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  rank++;
}

static void handle(int number) {
  volatile int own[128];
  for (int i = 0; i < 128; i++) own[i] = number;
  for (int i = 0; i < 30000; i++) descend(i % 3000);
  for (int i = 0; i < 128; i++) changed += own[i] != number;
}

int main(int argc, char** argv) {
  const struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
  MPI_Init(&argc, &argv);
  sigaction(SIGUSR1, &action, NULL);
  raise(SIGUSR1);
  MPI_Finalize();
  if (changed) return 1;
  puts("ok");
}
