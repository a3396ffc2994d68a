#pragma once

// What the counts of calls and the computing between them say of a run's work. See same_work.hpp.

#include "analyzer/model/run.hpp"

namespace mpiwhy::compare {

// Codes that balance their load by the clock send somewhat more or less in each run, and a solver needs
// somewhat more iterations on more ranks.
inline constexpr double usual_traffic_ratio = 1.25;

// Of the mean rank, outside MPI and not waiting for a CPU.
double working_seconds(const Run& run);

// A run may do without calls because it has no need of them, as on one rank. It then computes as much.
bool computes_as_much(const Run& lacking, const Run& other, double share_of_calls);

// Of `run`'s time, in which it repeats calls that `other` makes too.
double share_in_common_loops(const Run& run, const Run& other);

}  // namespace mpiwhy::compare
