#pragma once

#include "analyzer/causes/run.hpp"

namespace mpiwhy {

// Over all workers' ranks that are present.
struct Extent {
  std::int64_t ranks = 0;
  Time start = Time::max(), last_finalize = Time::min(), end = Time::min();
  Time most_useful{}, total_useful{}, most_compute{}, total_compute{};
  Transfers transfers;
  Time queued{}, asleep{};
  bool initialized = false, finalized = false, sampled = false;
};

Extent extent_of(Block& block);

// Each cause is worth the wall time that the replay saves without it, given that the causes before it are
// gone. Fills run.causes and run.efficiency. Like a replay, `other_work` is for one thread, and runs beside
// them.
void price_causes(const Graph& graph, const Extent& extent, const ProgressReport& progress, Run& run,
                  const std::function<void()>& other_work);

}  // namespace mpiwhy
