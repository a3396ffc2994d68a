#include "analyzer/causes/activity.hpp"

namespace mpiwhy {

ActivityGrid::ActivityGrid(std::size_t ranks, Time first, Time wall)
    : start(first),
      column_width(wall / static_cast<std::int64_t>(columns) + Time(1)),
      rows{ranks, std::min(ranks, most_rows)},
      cells(rows.workers * columns),
      critical_ranks(columns, no_rank) {}

void ActivityGrid::add(const Timeline& timeline) {
  if (timeline.threads.empty()) return;
  ActivityTimes* row = &cells[rows.owner_of(timeline.rank()) * columns];
  Time now = timeline.figures.start - start;
  std::size_t column = 0;
  const auto spend = [&](Activity activity, Time length) {
    for (const Time end = now + length; now < end && column < columns;) {
      const Time border = column_width * static_cast<std::int64_t>(column + 1);
      if (now < border) {
        const Time part = std::min(end, border) - now;
        row[column][static_cast<std::size_t>(activity)] += part;
        now += part;
      } else {
        ++column;
      }
    }
  };
  const Thread& thread = timeline.threads[0];
  spend(Activity::startup, thread.start - timeline.figures.start);
  for (CallIndex i = thread.first; i < thread.end; ++i) {
    const Call& call = timeline.calls[i];
    const Stall stall = timeline.stall_of(i);
    spend(Activity::cpu_contention, stall.gap_queued);
    spend(Activity::blocked, stall.gap_asleep);
    spend(Activity::compute, call.enter - start - now);
    spend(Activity::waiting, call.ready - call.enter);
    spend(Activity::cpu_contention, stall.contention);
    const Activity moving = call.network ? Activity::network : Activity::local_communication;
    spend(call.file ? Activity::mpi_io : moving, call.leave - start - now);
  }
  spend(Activity::shutdown, timeline.figures.end - start - now);
}

void ActivityGrid::add_critical(Rank rank, Time from, Time to) {
  const auto first_middle_from = [&](Time time) {
    return std::min<std::size_t>((time - start + column_width / 2) / column_width, columns);
  };
  for (auto column = first_middle_from(from); column < first_middle_from(to); ++column)
    critical_ranks[column] = rank;
}

void ActivityGrid::combine(Exchange& exchange) {
  const std::vector<ActivityTimes> all_cells = gather(exchange, cells);
  for (std::size_t i = cells.size(); i < all_cells.size(); ++i) {
    ActivityTimes& sum = cells[i % cells.size()];
    std::ranges::transform(sum, all_cells[i], sum.begin(), std::plus());
  }
  const std::vector<Rank> all_ranks = gather(exchange, critical_ranks);
  for (std::size_t i = columns; i < all_ranks.size(); ++i) {
    critical_ranks[i % columns] = std::min(critical_ranks[i % columns], all_ranks[i]);
  }
}

}  // namespace mpiwhy
