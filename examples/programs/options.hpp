#pragma once

namespace example {

// Given as --name=value, with dashes for underscores. Times are seconds over the whole run.
struct Options {
  int steps = 50;
  double work = 1;   // CPU time, divided among the ranks
  int bytes = 1024;  // sent to each peer in each step
  int pieces = 1;    // how many messages carry those bytes (halo, pipeline)
  int stride = 1;    // how many ranks away the neighbours are (halo)
  int threads = 1;   // OpenMP threads that share a rank's work

  // Faults to plant.
  double skew = 0;         // the last rank does this fraction more than its share, and the others less
  double turns = 0;        // the same, but it is another rank in each step
  double replicated = 0;   // CPU time that every rank spends, however many there are
  double before_init = 0;  // CPU time before MPI_Init
  double in_finalize = 0;  // a library's clean-up inside MPI_Finalize
  double sleep = 0;        // the last rank sleeps
  double file_io = 0;      // the last rank writes a checkpoint in the current folder, waiting for the disk
  double mpi_io = 0;       // all ranks do so, through MPI
  int master_first = 0;    // 1: the master does its own task before it hands out the others (master_workers)
  int updates = 0;         // millions of updates to a counter in memory, divided among the ranks
  int false_sharing = 0;   // 1: the counters of a host's ranks lie in one cache line
};

// Exits with status 2 on anything that it does not know.
Options parse_options(int argc, char** argv);

}  // namespace example
