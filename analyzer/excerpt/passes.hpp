#pragma once

// The steps to an excerpt. Every worker runs each that takes a block or a graph.

#include "analyzer/excerpt/excerpt.hpp"
#include "analyzer/excerpt/spells.hpp"

namespace mpiwhy::excerpt {

// Worker 0's records, on all workers.
template <typename Record>
std::vector<Record> broadcast(Exchange& exchange, const std::vector<Record>& records) {
  return all_gather(exchange, exchange.self() == 0 ? records : std::vector<Record>());
}

// A row for each rank if they are few. Else one for each host or several, and for ranks that behave
// otherwise.
std::vector<Excerpt::Row> rows_of(const Run& run, std::span<const Focus> foci);

// The rows, as every worker knows them.
struct Rows {
  std::vector<std::uint32_t> row_of;  // by rank
  std::vector<Rank> typical;          // by row

  bool is_typical(Rank rank) const { return typical[row_of[rank]] == rank; }
};

// Fills the columns, their cells and their costs.
void add_overview(Excerpt& excerpt, const Block& block, const Rows& rows, Interval whole);
// For the rows' typical ranks, and finer in the stretches.
void add_gpu_loads(Excerpt& excerpt, const Block& block, const Rows& rows, Interval whole);

// A stretch as it is wanted, in the timelines' own time. It grows and shrinks about the end of `subject`.
struct Wanted {
  Interval when, subject;
  Rank rank = no_rank;
  std::uint32_t thread = 0;
};
// Needs no other worker, and is right on worker 0.
Wanted typical_step(const Block& block, const std::optional<Step>& step, Interval whole);
// In the part of the run that loses most to the focus, a call or gap of the length that costs most.
Wanted worst_stretch(const Block& block, const Focus& focus, Time step);

// The calls that, with the gaps before them, meet the interval.
std::vector<CallRange> ranges_in(const Timeline& timeline, Interval interval);
// See Excerpt::budget.
std::uint64_t cost_of(const Timeline& timeline, Interval interval);

// From the timelines' time to the true one, within one window of a trace with gaps.
Time true_time(const Block& block, std::size_t window, Time time);

struct Choice {
  std::vector<Excerpt::Stretch> stretches;     // beside those that were wanted
  std::vector<std::vector<CallRange>> ranges;  // by timeline; in order, and apart
};
Choice choose_calls(const Block& block, const Rows& rows, Interval whole, std::span<const Wanted> wanted);

// Fills the pieces, with their calls, operations and samples.
void add_calls(Excerpt& excerpt, const Graph& graph, const Choice& choice, Interval whole);

}  // namespace mpiwhy::excerpt
