#pragma once

// How a run went over time: its windows, periods and steps. Every worker runs each pass.

#include "analyzer/replay/passes.hpp"

namespace mpiwhy {

// How many calls of the whole run one stands for.
struct ScaleFactors {
  double of_windows = 1;  // one in the windows
  double of_counted = 1;  // one that its rank has kept
};
// The steps from a long recording's squeezed windows to its whole run.
ScaleFactors stretch_windows(Graph& graph);
double weight_of_file_calls(const Run& run);  // before its paths are scaled up
void scale_up_paths(std::vector<SiteFigures>& paths, const Block& block, const ScaleFactors& factors);
void scale_up_counts(Run& run, const Block& block, const ScaleFactors& factors);

std::vector<Time> slice_borders(const Extent& extent);
// Fills the slices and periods of a run whose causes are priced.
void find_periods(Block& block, std::span<const Time> borders, std::span<const Stage> stages, Run& run);
// Of the first rank; whole on worker 0.
std::optional<Step> find_step(const Block& block);
// Without `replays`, only its `chance`. `without_losses` is the makespan of that replay, if it has been made.
Turns study_turns(const Graph& graph, bool replays, std::optional<Time> without_losses = std::nullopt);

}  // namespace mpiwhy
