// Closes its standard error, as a daemon does. Its file of results then gets that number.
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  close(STDERR_FILENO);
  const int results = open("results.txt", O_WRONLY | O_CREAT | O_APPEND, 0666);
  MPI_Init(&argc, &argv);
  if (results != STDERR_FILENO || write(results, "42\n", 3) != 3) return 1;
  MPI_Finalize();
  puts("ok");
}
