// In each step every rank sends a block to every other, so traffic grows with the square of the ranks.

#include <vector>

#include "workload.hpp"

int main(int argc, char** argv) {
  example::Workload job(argc, argv);
  const int size = job.options.bytes;
  std::vector<char> sent(static_cast<std::size_t>(size) * job.ranks);
  std::vector<char> received(sent.size());

  for (int step = 0; step < job.options.steps; ++step) {
    job.compute(step);
    MPI_Alltoall(sent.data(), size, MPI_BYTE, received.data(), size, MPI_BYTE, MPI_COMM_WORLD);
    job.end_step();
  }
}
