#pragma once

// Copies of the smallest layout, all at once, fill a host as a larger layout does, and each does the same
// work as before. So whatever they lose, they lose to each other.

#include "analyzer/compare/scaling.hpp"
#include "analyzer/experiments/sweep.hpp"

namespace mpiwhy::experiments {

// For each layout that `scaling` leaves open. What cannot be run safely, or fails, becomes a warning.
std::vector<SideBySide> run_side_by_side(Runner& runner, const Swept& swept, const compare::Scaling& scaling);

}  // namespace mpiwhy::experiments
