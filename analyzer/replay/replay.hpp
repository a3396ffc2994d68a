#pragma once

#include "analyzer/replay/graph.hpp"

namespace mpiwhy {

struct Removed {
  bool startup = false, recorder = false, cpu_contention = false, blocked = false;
  bool mpi_io = false, network = false, local_communication = false;
};

struct Replayed {
  Time makespan{};                  // until the last rank enters MPI_Finalize
  std::vector<std::int64_t> nodes;  // this worker's, in nanoseconds
};

// Walks the calls in dependency order with leave = max(enter, dependencies) + transfer. Times count from
// `origin`, the first rank's start. With nothing removed it gives back the trace.
Replayed replay(const Graph& graph, Time origin, const Removed& removed);

}  // namespace mpiwhy
