// A sweep: a rank can work on a piece only after the rank before it. With one piece, one rank works at a
// time.

#include <vector>

#include "workload.hpp"

int main(int argc, char** argv) {
  example::Workload job(argc, argv);
  const int upstream = job.rank > 0 ? job.rank - 1 : MPI_PROC_NULL;
  const int downstream = job.rank + 1 < job.ranks ? job.rank + 1 : MPI_PROC_NULL;
  const int size = job.options.bytes / job.options.pieces;
  std::vector<char> front(size);

  for (int step = 0; step < job.options.steps; ++step) {
    for (int piece = 0; piece < job.options.pieces; ++piece) {
      MPI_Recv(front.data(), size, MPI_BYTE, upstream, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      job.compute(step, 1.0 / job.options.pieces);
      MPI_Send(front.data(), size, MPI_BYTE, downstream, 0, MPI_COMM_WORLD);
    }
    job.end_step();
  }
}
