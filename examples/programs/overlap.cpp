// A shift around a ring that travels while the ranks compute, so a slow link may cost nothing.

#include <array>
#include <vector>

#include "workload.hpp"

int main(int argc, char** argv) {
  example::Workload job(argc, argv);
  const int right = (job.rank + 1) % job.ranks;
  const int left = (job.rank + job.ranks - 1) % job.ranks;
  const int size = job.options.bytes;
  std::vector<char> outgoing(size);
  std::vector<char> incoming(size);

  for (int step = 0; step < job.options.steps; ++step) {
    std::array<MPI_Request, 2> requests{};
    MPI_Irecv(incoming.data(), size, MPI_BYTE, left, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(outgoing.data(), size, MPI_BYTE, right, 0, MPI_COMM_WORLD, &requests[1]);
    job.compute(step);
    MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
    outgoing.swap(incoming);
  }
}
