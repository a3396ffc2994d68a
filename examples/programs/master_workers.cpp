// In each step rank 0 hands every worker a task, does one itself, and takes the results as they come.

#include <vector>

#include "workload.hpp"

namespace {

void lead(example::Workload& job, int step, std::vector<char>& task) {
  const bool own_task_first = job.options.master_first != 0;
  if (own_task_first) job.compute(step);
  for (int worker = 1; worker < job.ranks; ++worker) {
    MPI_Send(task.data(), job.options.bytes, MPI_BYTE, worker, step, MPI_COMM_WORLD);
  }
  if (!own_task_first) job.compute(step);
  for (int pending = job.ranks - 1; pending > 0; --pending) {
    double result = 0;
    MPI_Recv(&result, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

void serve(example::Workload& job, int step, std::vector<char>& task) {
  MPI_Recv(task.data(), job.options.bytes, MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  job.compute(step);
  const double result = 1;
  MPI_Send(&result, 1, MPI_DOUBLE, 0, step, MPI_COMM_WORLD);
}

}  // namespace

int main(int argc, char** argv) {
  example::Workload job(argc, argv);
  std::vector<char> task(job.options.bytes);
  for (int step = 0; step < job.options.steps; ++step) {
    if (job.rank == 0) {
      lead(job, step, task);
    } else {
      serve(job, step, task);
    }
  }
}
