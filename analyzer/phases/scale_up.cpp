// From the windows of a long recording to the whole run. Times are spread before the replay, which thus
// weighs each window by what it stands for. Messages are weighed as they are matched. Other counts are scaled
// after the replay, or replaced by the recorder's totals.

#include <atomic>

#include "analyzer/phases/passes.hpp"
#include "formats/base/statistics.hpp"

namespace mpiwhy {
namespace {

void scale(Waits& waits, double factor) {
  for (Time* time : {&waits.late_sender, &waits.late_receiver, &waits.collective})
    *time = scaled(*time, factor);
}

struct Sums : OffCpu {
  Time waited{};
};

Sums sums_of(const Timeline& timeline) {
  Sums sums{timeline.off_cpu()};
  for (const Call& call : timeline.calls) sums.waited += call.ready - call.enter;
  return sums;
}

// Returns how many calls its own stand for.
std::uint64_t spread_calls(Timeline& timeline, const Windows& windows, SiteTable& sites) {
  const auto stretch_of = [&](Time from, Time to) {
    return part_of(windows.spread(to) - windows.spread(from), to - from);
  };
  for (Stall& stall : timeline.stalls) {
    const Call& call = timeline.calls[stall.call];
    stall.scale_gap(stretch_of(timeline.gap_start(timeline.thread_of(stall.call), stall.call), call.enter));
    stall.queued = scaled(stall.queued, stretch_of(call.enter, call.leave));
    stall.contention = std::min(scaled(stall.contention, stretch_of(call.ready, call.leave)),
                                windows.spread(call.leave) - windows.spread(call.ready));
  }
  std::uint64_t calls = 0;
  for (Call& call : timeline.calls) {
    const std::uint64_t count = windows.count_at(call.enter);
    calls += count;
    if (!call.end_mark) {
      SiteFigures& site = sites[call.site()];
      ++site.in_windows;
      site.stood_for += count;
    }
    for (Time* time : {&call.enter, &call.ready, &call.leave}) *time = windows.spread(*time);
  }
  for (Thread& thread : timeline.threads) thread.start = windows.spread(thread.start);
  return calls;
}

void spread_figures(RankFigures& rank, const Windows& windows, const Sums& before, const Sums& after) {
  const Time working = rank.finalize_enter - rank.init_leave;
  for (Time* time : {&rank.start, &rank.init_enter, &rank.init_leave, &rank.finalize_enter, &rank.end})
    *time = windows.spread(*time);
  const Scheduling seen = rank.scheduling;
  scale_counters(rank, part_of(rank.finalize_enter - rank.init_leave, working));
  scale(rank.waits, part_of(after.waited, before.waited));
  rank.scheduling.queued = after.queued;
  rank.scheduling.throttled = scaled(after.queued, part_of(seen.throttled, seen.queued));
  for (const auto part : {&Scheduling::asleep_with_io, &Scheduling::asleep_without_io})
    rank.scheduling.*part = scaled(seen.*part, part_of(after.asleep, before.asleep));
}

// A line that runs only where the trace is whole stands for itself alone.
double weight_of(const SiteFigures& path) {
  return path.in_windows > 0 ? static_cast<double>(path.stood_for) / static_cast<double>(path.in_windows) : 1;
}

// Only where the timeline has the calls' own times, and one thread made them.
std::optional<double> error_of(const Run& run) {
  Time in_windows{}, in_all{};
  for (const RankFigures& rank : run.ranks) {
    const auto& totals = run.job->ranks[rank.rank].totals;
    if (!totals || !rank.is_plain || run.part_from || run.clipped_at || run.running) return std::nullopt;
    in_windows += rank.communication + rank.file_io;
    in_all += totals->time - rank.init_time() - (rank.end - rank.finalize_enter);
  }
  return seconds(in_windows - in_all) / seconds(run.wall) / static_cast<double>(run.ranks.size());
}

}  // namespace

ScaleFactors stretch_windows(Graph& graph) {
  Block& block = graph.block;
  const Windows& windows = *block.windows;
  for (Graph::Cut& cut : graph.cuts) cut.time = windows.spread(cut.time);
  for (Graph::Join& join : graph.joins) join.time = windows.spread(join.time);
  std::atomic<std::uint64_t> seen = 0, stood_for = 0, counted = 0;
  block.for_each_rank([&](Timeline& timeline, SiteTable& sites) {
    if (timeline.threads.empty()) return;
    RankFigures& rank = timeline.figures;
    const Sums before = sums_of(timeline);
    stood_for += spread_calls(timeline, windows, sites);
    spread_figures(rank, windows, before, sums_of(timeline));
    rank.is_plain = timeline.threads.size() == 1 && !timeline.has_polls;
    seen += timeline.calls.size();
    counted += rank.calls;
  });
  const auto sum = [&](std::uint64_t own) {
    return std::max(static_cast<double>(all_reduce(block.exchange, own, std::plus())), 1.0);
  };
  const double all = sum(stood_for);
  return {all / sum(seen), all / sum(counted)};
}

double weight_of_file_calls(const Run& run) {
  double seen = 0, stood_for = 0;
  for (const SiteFigures& path : run.paths) {
    const auto size =
        static_cast<double>(is_file_call(run, path) ? path.calls + path.sent + path.received : 0);
    seen += size;
    stood_for += size * weight_of(path);
  }
  return seen > 0 ? stood_for / seen : 1;
}

void scale_up_paths(std::vector<SiteFigures>& paths, const Block& block, const ScaleFactors& factors) {
  for (SiteFigures& path : paths) {
    scale(path.waits, std::min(weight_of(path), part_of(path.waited, path.waits.total())));
    const double factor = block.asked ? weight_of(path) * factors.of_counted / factors.of_windows : 0;
    for (std::uint64_t* count : {&path.calls, &path.sent, &path.received}) *count = scaled(*count, factor);
    path.time = block.asked
                    ? path.waited + path.transfers.network + path.transfers.local + path.transfers.file
                    : Time{};
  }
  if (!block.asked) paths.insert(paths.end(), block.job.site_totals.begin(), block.job.site_totals.end());
}

void scale_up_counts(Run& run, const Block& block, const ScaleFactors& factors) {
  for (RankFigures& rank : run.ranks) {
    const auto& totals = run.job->ranks[rank.rank].totals;
    if (totals && !block.asked)
      std::tie(rank.calls, rank.sent, rank.received) =
          std::tie(totals->calls, totals->sent, totals->received);
    else
      for (std::uint64_t* count : {&rank.calls, &rank.sent, &rank.received})
        *count = scaled(*count, factors.of_counted);
  }
  const std::vector<Interval>& kept = block.windows->kept();
  std::vector<double> lengths;
  lengths.reserve(kept.size());
  for (const Interval& window : kept) lengths.push_back(seconds(window.length()));
  run.estimate = {kept.size(), part_of(overlap(kept, {run.start, run.start + run.wall}), run.wall),
                  from_seconds(median(lengths)), error_of(run)};
}

}  // namespace mpiwhy
