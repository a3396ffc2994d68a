#pragma once

// The passes of a Study, in its order. Every worker runs each.

#include "analyzer/model/run.hpp"
#include "analyzer/replay/graph.hpp"
#include "analyzer/replay/traffic.hpp"
#include "analyzer/timelines/block.hpp"

namespace mpiwhy {

// Both add their dependencies to the graph and the standard waits to the figures, and free the records that
// they have used up.
void match_messages(Graph& graph, Traffic& traffic);
void match_collectives(Graph& graph, Traffic& traffic);

// All workers get the same fits, and worker 0 the fabric.
LinkFits fit_links(Block& block, Traffic& traffic, Fabric& fabric);

// Decides how much of each call's transfer was really spent waiting for a CPU, by the rank or its partners,
// and stores it as Stall::contention.
void charge_contention(Graph& graph, Traffic& traffic, const LinkFits& links);

// How many calls of the whole run one stands for.
struct Spreading {
  double of_windows = 1;  // one in the windows
  double of_counted = 1;  // one that its rank has kept
};
// The three steps from a long recording's squeezed windows to its whole run.
Spreading spread_out(Graph& graph);
void scale_up_paths(std::vector<SiteFigures>& paths, const Block& block, const Spreading& spreading);
void scale_up_counts(Run& run, const Block& block, const Spreading& spreading);

// Adds up a rank's computing, waiting and transfers, once its calls are split.
void tally(Timeline& timeline, SiteTable& sites);

// Of this worker's ranks.
ActivityGrid activity_of(const Block& block, Time start, Time wall);
void mark_critical(ActivityGrid& grid, Rank rank, Time from, Time to);
// Sums all workers' grids into worker 0's.
void combine(ActivityGrid& grid, Exchange& exchange);

// In real codes one wrapper makes the calls for the whole program, so its callers must tell the sites apart.
struct SiteGroups {
  std::map<Site, Site> site_of_path;  // the group's heaviest path
  std::map<Site, std::uint32_t> told_apart_by;
};
// `paths` have the most time first.
SiteGroups group_into_sites(const Job& job, std::span<const SiteFigures> paths);

// Follows the measured run backwards from the last rank to finish, switching ranks wherever a call waited.
// Adds each rank's share to its figures, calls `on_stretch` for each stretch on this worker's ranks, and
// returns their work.
std::vector<CriticalWork> follow_critical_path(
    const Graph& graph, const SiteGroups& groups,
    const std::function<void(Rank, Time from, Time to)>& on_stretch);

struct Load {
  explicit Load(Time of_one_rank = {}) : most(of_one_rank), total(of_one_rank) {}
  void operator+=(const Load& other) {
    most = std::max(most, other.most);
    total += other.total;
  }
  Time most, total;
};

// Over all workers' ranks that are present.
struct Extent {
  std::int64_t ranks = 0;
  Time start = Time::max(), last_init = Time::min(), last_finalize = Time::min(), end = Time::min();
  Time initialized_at = Time::min();  // the last rank
  Load useful{}, compute{};
  Transfers transfers;
  Time queued{}, asleep{}, recorder{}, paused{};
  bool initialized = false, finalized = false, sampled = false;
};

Extent extent_of(Block& block);

// Shares each rank's time outside MPI out among its sampled stacks, and fills its `work`. Whole on worker 0.
Profile profile_of(Block& block, const Extent& extent);

// Each cause is worth the wall time that the replay saves without it, given that the causes before it are
// gone. Fills run.causes and run.efficiency. Like a replay, `other_work` is for one thread, and runs beside
// them.
void price_causes(const Graph& graph, const Extent& extent, const ProgressReport& progress, Run& run,
                  const std::function<void()>& other_work);

// The replay's progress at the borders of the slices, with each cause gone in turn.
struct Stage {
  Cause cause;
  std::vector<Time> progress;
};
std::vector<Time> slice_borders(const Extent& extent);
// Fills the slices and periods of a run whose causes are priced.
void find_periods(Block& block, std::span<const Time> borders, std::span<const Stage> stages, Run& run);
// Of the first rank; whole on worker 0.
std::optional<Step> find_step(const Block& block);
Turns study_turns(const Graph& graph);

}  // namespace mpiwhy
