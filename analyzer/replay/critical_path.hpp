#pragma once

#include "analyzer/replay/graph.hpp"

namespace mpiwhy {

// Time on the critical path that `rank` spent outside MPI on its way to `site`.
struct CriticalWork {
  Rank rank = 0;
  Site site;
  bool before_end = false;  // on its way to MPI_Finalize; `site` means nothing
  Time time{};
};

// Follows the measured run backwards from the last rank to finish, switching ranks wherever a call waited.
// Adds each rank's share to its figures, calls `on_stretch` for each stretch on this worker's ranks, and
// returns their work.
std::vector<CriticalWork> follow_critical_path(
    const Graph& graph, const std::function<void(Rank, Time from, Time to)>& on_stretch);

}  // namespace mpiwhy
