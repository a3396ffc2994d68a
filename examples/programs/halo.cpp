// A stencil code: in each step every rank trades its borders with two neighbours on a ring.

#include <vector>

#include "workload.hpp"

int main(int argc, char** argv) {
  example::Workload job(argc, argv);
  const int stride = job.options.stride % job.ranks;
  const int right = (job.rank + stride) % job.ranks;
  const int left = (job.rank + job.ranks - stride) % job.ranks;
  const int size = job.options.bytes / job.options.pieces;
  std::vector<char> border(size);
  std::vector<char> halo(size);

  for (int step = 0; step < job.options.steps; ++step) {
    job.compute(step);
    for (int piece = 0; piece < job.options.pieces; ++piece) {
      MPI_Sendrecv(border.data(), size, MPI_BYTE, right, 0, halo.data(), size, MPI_BYTE, left, 0,
                   MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Sendrecv(border.data(), size, MPI_BYTE, left, 1, halo.data(), size, MPI_BYTE, right, 1,
                   MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    job.end_step();
  }
}
