#pragma once

// From the graph to the price of each cause. Every worker runs each pass.

#include "analyzer/matching/graph.hpp"
#include "analyzer/model/run.hpp"
#include "analyzer/replay/extent.hpp"

namespace mpiwhy {

// Adds up a rank's computing, waiting and transfers, once its calls are split.
void tally(Timeline& timeline, SiteTable& sites);

// The replay's progress at the borders of the slices, with each cause gone in turn.
struct Stage {
  Cause cause;
  std::vector<Time> progress;
};

// Each cause is worth the wall time that the replay saves without it, given that the causes before it are
// gone. Fills run.causes and run.efficiency. Like a replay, `other_work` is for one thread, and runs beside
// them.
std::vector<Stage> price_causes(const Graph& graph, const Extent& extent, std::span<const Time> borders,
                                const ProgressReport& progress, Run& run,
                                const std::function<void()>& other_work);

}  // namespace mpiwhy
