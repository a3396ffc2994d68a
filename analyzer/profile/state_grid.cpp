#include "analyzer/profile/passes.hpp"

namespace mpiwhy {

namespace {

constexpr std::size_t columns = StateGrid::columns;

void add_state(StateGrid& grid, const Timeline& timeline) {
  const Time start = grid.start;
  if (timeline.threads.empty()) return;
  const std::size_t first_cell = grid.rows.owner_of(timeline.rank()) * columns;
  Time now = timeline.figures.start - start;
  std::size_t column = 0;
  const auto spend = [&](RankState state, Time length, const Call* call = nullptr) {
    for (const Time end = now + length; now < end && column < columns;) {
      const Time border = grid.column_width * static_cast<std::int64_t>(column + 1);
      if (now < border) {
        const Time part = std::min(end, border) - now;
        time_in(grid.cells[first_cell + column], state) += part;
        CallInCell& longest = grid.longest_calls[first_cell + column];
        if (call != nullptr && !call->end_mark) longest = std::max(longest, {part, call->site()});
        now += part;
      } else {
        ++column;
      }
    }
  };
  const Thread& thread = timeline.threads[0];
  spend(Cause::startup, thread.start - timeline.figures.start);
  for (CallIndex i = thread.first; i < thread.end; ++i) {
    const Call& call = timeline.calls[i];
    const Stall stall = timeline.stall_of(i);
    spend(Cause::untraced, stall.gap_paused);
    spend(Cause::cpu_contention, stall.gap_queued);
    spend(Cause::blocked, stall.gap_asleep);
    spend(Cause::compute, call.enter - start - now);
    spend(waiting_in_mpi, call.ready - call.enter, &call);
    spend(Cause::cpu_contention, stall.contention, &call);
    const RankState moving = call.network ? Cause::network : Cause::local_communication;
    spend(call.file ? Cause::mpi_io : moving, call.leave - start - now, &call);
  }
  spend(Cause::shutdown, timeline.figures.end - start - now);
}

}  // namespace

StateGrid state_grid_of(const Block& block, Time start, Time wall) {
  const std::size_t ranks = block.job.ranks.size();
  const std::size_t rows = std::min(ranks, StateGrid::most_rows);
  StateGrid grid{.start = start,
                 .column_width = wall / static_cast<std::int64_t>(columns) + Time(1),
                 .rows = {ranks, rows},
                 .cells = std::vector<StateTimes>(rows * columns),
                 .longest_calls = std::vector<CallInCell>(rows * columns),
                 .critical_ranks = std::vector(columns, no_rank)};
  for (const Timeline& timeline : block.timelines) add_state(grid, timeline);
  return grid;
}

void mark_critical(StateGrid& grid, Rank rank, Time from, Time to) {
  const auto first_middle_from = [&](Time time) {
    return std::min<std::size_t>((time - grid.start + grid.column_width / 2) / grid.column_width, columns);
  };
  for (auto column = first_middle_from(from); column < first_middle_from(to); ++column)
    grid.critical_ranks[column] = rank;
}

void combine(StateGrid& grid, Exchange& exchange) {
  const std::vector<StateTimes> all_cells = gather(exchange, grid.cells);
  for (std::size_t i = grid.cells.size(); i < all_cells.size(); ++i) {
    StateTimes& sum = grid.cells[i % grid.cells.size()];
    std::ranges::transform(sum, all_cells[i], sum.begin(), std::plus());
  }
  const std::vector<CallInCell> all_calls = gather(exchange, grid.longest_calls);
  for (std::size_t i = grid.cells.size(); i < all_calls.size(); ++i) {
    CallInCell& longest = grid.longest_calls[i % grid.cells.size()];
    longest = std::max(longest, all_calls[i]);
  }
  const std::vector<Rank> all_ranks = gather(exchange, grid.critical_ranks);
  for (std::size_t i = columns; i < all_ranks.size(); ++i)
    grid.critical_ranks[i % columns] = std::min(grid.critical_ranks[i % columns], all_ranks[i]);
}

}  // namespace mpiwhy
