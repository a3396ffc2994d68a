// Frees the large stack of a crash handler that it no longer needs, and gets no signal of its own.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

int main(int argc, char** argv) {
  const size_t bytes = 1 << 20;
  const stack_t stack = {
      .ss_sp = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
      .ss_size = bytes};
  if (sigaltstack(&stack, NULL) != 0) return 2;
  MPI_Init(&argc, &argv);
  mprotect(stack.ss_sp, bytes, PROT_NONE);
  for (const double end = MPI_Wtime() + 0.3; MPI_Wtime() < end;) continue;
  MPI_Finalize();
  puts("ok");
}
