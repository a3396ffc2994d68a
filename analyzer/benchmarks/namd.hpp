#pragma once

// What NAMD's timing lines amount to.

#include <span>

#include "analyzer/benchmarks/check.hpp"

namespace mpiwhy::benchmarks {

using formats::logs::NamdRun;

// Each run's seconds per step once the load is balanced, from the same kind of line in all of them if they
// have one in common. Empty for a run without timing lines.
std::vector<std::optional<double>> steady_step_seconds(std::span<const NamdRun> runs);

std::optional<double> ns_per_day(const NamdRun& run, double step_seconds);

// Lines whose days/ns or ns/day disagree with their own seconds per step.
std::vector<Fault> inconsistencies(const NamdRun& run);

}  // namespace mpiwhy::benchmarks
