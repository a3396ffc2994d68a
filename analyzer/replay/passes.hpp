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

// A flight is never shorter than the link needs, and often longer: the receiver comes late, or lacks a CPU.
// So the fit looks at the quick ones. All workers get the same fits.
LinkFits fit_links(Exchange& exchange, const Traffic& traffic);

// Decides how much of each call's transfer was really spent waiting for a CPU, by the rank or its partners,
// and stores it as Stall::contention.
void charge_contention(Graph& graph, Traffic& traffic, const LinkFits& links);

// Adds up a rank's computing, waiting and transfers, once its calls are split.
void tally(Timeline& timeline, SiteTable& sites);

// Of this worker's ranks.
ActivityGrid activity_of(const Block& block, Time start, Time wall);
void mark_critical(ActivityGrid& grid, Rank rank, Time from, Time to);
// Sums all workers' grids into worker 0's.
void combine(ActivityGrid& grid, Exchange& exchange);

// Follows the measured run backwards from the last rank to finish, switching ranks wherever a call waited.
// Adds each rank's share to its figures, calls `on_stretch` for each stretch on this worker's ranks, and
// returns their work.
std::vector<CriticalWork> follow_critical_path(
    const Graph& graph, const std::function<void(Rank, Time from, Time to)>& on_stretch);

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
  Time start = Time::max(), last_finalize = Time::min(), end = Time::min();
  Load useful{}, compute{};
  Transfers transfers;
  Time queued{}, asleep{}, recorder{};
  bool initialized = false, finalized = false, sampled = false;
};

Extent extent_of(Block& block);

// Each cause is worth the wall time that the replay saves without it, given that the causes before it are
// gone. Fills run.causes and run.efficiency. Like a replay, `other_work` is for one thread, and runs beside
// them.
void price_causes(const Graph& graph, const Extent& extent, const ProgressReport& progress, Run& run,
                  const std::function<void()>& other_work);

}  // namespace mpiwhy
