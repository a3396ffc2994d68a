#pragma once

// Where the time goes: by function, by call site and along the critical path. Every worker runs each pass.

#include "analyzer/matching/graph.hpp"
#include "analyzer/model/run.hpp"
#include "analyzer/replay/extent.hpp"

namespace mpiwhy {

// In real codes one wrapper makes the calls for the whole program, so its callers must tell the sites apart.
struct SiteGroups {
  std::map<Site, Site> site_of_path;  // the group's heaviest path
  std::map<Site, std::uint32_t> told_apart_by;
};
// `paths` have the most time first.
SiteGroups group_into_sites(const Job& job, std::span<const SiteFigures> paths);

// Of one worker's ranks.
struct CriticalPath {
  std::vector<CriticalWork> work;
  // By rank. The time between calls is `unsampled` or `asleep`, and has the next call's path.
  std::vector<StackTime> times;
  std::vector<StackTime> stalls;  // see ProgressWait; they are no part of the path
};
// Follows the measured run backwards from the last rank to finish, switching ranks wherever a call waited.
// Adds each rank's share to its figures, marks its samples, and, if asked, its calls.
CriticalPath follow_critical_path(const Graph& graph, const SiteGroups& groups, bool marks_calls);

// Shares each rank's time outside MPI out among its sampled stacks or its regions, and fills its `work`.
// Whole on worker 0. Likewise shares out the time between calls in `critical`.
Profile profile_of(Block& block, const Extent& extent, std::vector<StackTime>& critical);

// After that, fills the run's `gpus` and `kernels` on worker 0.
void find_gpus(Block& block, Run& run);

}  // namespace mpiwhy
