// One fixed amount of work, shared out among the ranks, that is limited by something else in each mode.
// Usage: loops stream|cached|chase|divide|replicated [STEPS]
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) void triad(double* restrict a, const double* b, const double* c, long n) {
  for (long i = 0; i < n; i++) a[i] = b[i] + 0.5 * c[i];
}

__attribute__((noinline)) long follow_links(const long* next, long at, long hops) {
  while (hops--) at = next[at];
  return at;
}

__attribute__((noinline)) double continued_fraction(double x, long terms) {
  while (terms--) x = 1.0 + 1.0 / x;
  return x;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int ranks, rank;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* mode = argv[1];
  const int stream = !strcmp(mode, "stream"), cached = !strcmp(mode, "cached"),
            chase = !strcmp(mode, "chase");
  const long n = stream ? 32000000 / ranks : chase ? 1L << 25 : 1000;
  double *a = malloc(n * 8), *b = malloc(n * 8), *c = malloc(n * 8), sum = 2;
  long *next = malloc(n * 8), at = 0;
  for (long i = 0; i < n; i++) {
    if (chase)
      next[i] = (i * 1664525 + 1013904223) % n;  // one cycle through all entries
    else
      a[i] = b[i] = c[i] = 1;
  }
  const int steps = argc > 2 ? atoi(argv[2]) : 200;
  const double start = MPI_Wtime();
  for (int step = 0; step < steps; step++) {
    if (stream)
      triad(a, b, c, n);
    else if (cached)
      for (int again = 0; again < 100000 / ranks; again++) triad(a, b, c, n);
    else if (chase)
      at = follow_links(next, at, 160000 / ranks);
    else
      sum = continued_fraction(sum, !strcmp(mode, "replicated") ? 4000000 : 4000000 / ranks);
    double mine = sum + at;
    MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("elapsed %.3f\n", MPI_Wtime() - start);
  MPI_Finalize();
}
