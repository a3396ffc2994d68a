// cuda_job DEVICE STEPS HOST_MS KERNEL_MS COPY_MS [BESIDE_MS]: an MPI job for the stand-in of CUDA's driver.
// A step is host code, four kernels with host code beside them, and a blocking copy if it has a time. DEVICE
// is a number, "rank", or "none" for a job that never calls the driver.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

int cuCtxCreate(int device), cuLaunchKernel(double seconds), cuStreamSynchronize(void),
    cuMemcpyDtoH_v2(double seconds);

static volatile double sink = 1;

#define COMPUTE_FOR(seconds)                                           \
  for (const double end = MPI_Wtime() + (seconds); MPI_Wtime() < end;) \
    for (int i = 0; i < 20000; ++i) sink = sink * 0.999 + 1

__attribute__((noipa)) static void update_boundary(double seconds) { COMPUTE_FOR(seconds); }
__attribute__((noipa)) static void beside_kernels(double seconds) { COMPUTE_FOR(seconds); }

__attribute__((noipa)) static void advance(double kernel, double copy, double beside) {
  enum { parts = 4 };
  for (int part = 0; part < parts; ++part) {
    cuLaunchKernel(kernel / parts);
    beside_kernels(beside / parts);
    if (copy > 0 ? cuMemcpyDtoH_v2(copy / parts) : cuStreamSynchronize()) abort();
  }
}

int main(int argc, char** argv) {
  const int uses_gpu = strcmp(argv[1], "none") != 0;
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (uses_gpu) cuCtxCreate(strcmp(argv[1], "rank") == 0 ? rank : atoi(argv[1]));
  for (int step = 0; step < atoi(argv[2]); ++step) {
    update_boundary(atof(argv[3]) / 1000);
    if (uses_gpu) advance(atof(argv[4]) / 1000, atof(argv[5]) / 1000, argc > 6 ? atof(argv[6]) / 1000 : 0);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
}
