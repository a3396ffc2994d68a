// A ring of ranks that relax an array on a GPU. Each rank prints its own times, which are the known answer.
// Usage: relax kernels|host|copies [STEPS]
//   kernels  the rank waits for its GPU nearly all the time
//   host     the GPU waits for a loop on the host
//   copies   the whole array goes to the host and back in every step
// Build: nvcc -O2 -g -ccbin mpicxx relax.cu -o relax
#include <cuda_runtime.h>
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

constexpr int cells = 1 << 24, block = 256;

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "relax: %s\n", cudaGetErrorString(error));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

__global__ void relax(double* values, double edge, int turns) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  double value = values[i];
  for (int turn = 0; turn < turns; ++turn) value = 0.999 * value + 0.001 * edge;
  values[i] = value;
}

}  // namespace

__attribute__((noinline)) double prepare_edge(double edge, long terms) {
  while (terms--) edge = 1.0 + 1.0 / edge;
  return edge;
}

__attribute__((noinline)) void advance(double* values, double edge, int turns) {
  relax<<<cells / block, block>>>(values, edge, turns);
  check(cudaDeviceSynchronize());
}

__attribute__((noinline)) void round_trip(double* values, std::vector<double>& copy) {
  check(cudaMemcpy(copy.data(), values, cells * sizeof(double), cudaMemcpyDeviceToHost));
  check(cudaMemcpy(values, copy.data(), cells * sizeof(double), cudaMemcpyHostToDevice));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0, gpus = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::string mode = argc > 1 ? argv[1] : "kernels";
  const int steps = argc > 2 ? std::atoi(argv[2]) : 100;

  double began = MPI_Wtime();
  const auto lap = [&] {
    const double before = began;
    return (began = MPI_Wtime()) - before;
  };
  check(cudaGetDeviceCount(&gpus));
  check(cudaSetDevice(rank % gpus));
  double* values = nullptr;
  check(cudaMalloc(&values, cells * sizeof(double)));
  check(cudaMemset(values, 0, cells * sizeof(double)));
  std::vector<double> copy(mode == "copies" ? cells : 0);
  const double setting_up = lap();

  double edge = 2, on_host = 0, waiting = 0, copying = 0;
  for (int step = 0; step < steps; ++step) {
    edge = prepare_edge(edge, mode == "host" ? 6'000'000 : 1000);
    on_host += lap();
    advance(values, edge, mode == "kernels" ? 20'000 : 500);
    waiting += lap();
    if (!copy.empty()) round_trip(values, copy);
    copying += lap();
    MPI_Sendrecv_replace(&edge, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    lap();
  }
  std::printf(
      "{\"rank\": %d, \"setting_up\": %.3f, \"prepare_edge\": %.3f, \"advance\": %.3f, "
      "\"round_trip\": %.3f}\n",
      rank, setting_up, on_host, waiting, copying);
  check(cudaFree(values));
  MPI_Finalize();
}
