#pragma once

// Whether a job that ran well alone can run several times at once without harm.

#include "analyzer/experiments/sweep.hpp"

namespace mpiwhy::experiments {

// `smallest` gave the run `base`, and its copies are to fill the cores of `fuller`. The answer follows a
// "but".
std::optional<std::string> obstacle_to_copies(const Runner& runner, const SweepRun& smallest, const Run& base,
                                              const Run& fuller, std::size_t copies);

}  // namespace mpiwhy::experiments
