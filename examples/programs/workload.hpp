#pragma once

#include <mpi.h>

#include <atomic>

#include "options.hpp"

namespace example {

// What the example programs do between their messages, planted faults included. It starts and ends MPI.
// Work is measured in CPU time, so that a run takes as long on any machine unless something holds it up.
class Workload {
 public:
  Workload(int argc, char** argv);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  ~Workload();

  // Does this rank's work for a step, or a fraction of it.
  void compute(int step, double fraction = 1);

  // Waits for all ranks, as a solver does when it tests for convergence.
  void end_step();

  Options options;
  int rank = 0;
  int ranks = 1;

 private:
  double share_of_work(int step) const;
  void allocate_counter();
  void checkpoint_through_mpi(double seconds) const;

  MPI_File checkpoint_ = MPI_FILE_NULL;
  MPI_Win counters_ = MPI_WIN_NULL;
  std::atomic<long>* counter_ = nullptr;
  double started_ = 0;
};

}  // namespace example
