#include "analyzer/timelines/block.hpp"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <atomic>

#include "analyzer/model/words.hpp"
#include "analyzer/timelines/memory.hpp"
#include "analyzer/timelines/passes.hpp"
#include "analyzer/timelines/pauses.hpp"
#include "formats/base/input_error.hpp"

namespace mpiwhy {

struct Block::SiteTables {
  tbb::enumerable_thread_specific<SiteTable> of_threads;
};

Block::Block(const Definitions& trace, const Job& of_job, Exchange& workers, const ProgressReport& progress,
             const Selection& selection)
    : definitions(trace),
      job(of_job),
      exchange(workers),
      blocks{trace.ranks.size(), workers.workers()},
      first_rank(blocks.first_of(workers.self())),
      asked(selection.part),
      timelines(blocks.first_of(workers.self() + 1) - first_rank),
      site_tables_(new SiteTables) {
  all_or_none(exchange, [&] { read(progress); });
  clip_at_first_stop();
  if (asked || job.is_long || selection.running) keep_windows(selection.running);
  for_each_rank([](Timeline& timeline, SiteTable&) { mark_pauses(timeline); });
}

Block::~Block() = default;

void Block::read(const ProgressReport& progress) {
  const double events = declared_events(definitions, first_rank, first_rank + timelines.size());
  require_memory_for(definitions, events);
  std::vector<FunctionKind> kinds;
  for (const std::string& function : definitions.functions) kinds.push_back(kind_of(function));

  constexpr std::size_t most_ranks_per_reader = 64;
  const std::size_t grain = std::clamp<std::size_t>(timelines.size() / 256, 1, most_ranks_per_reader);
  std::atomic<std::uint64_t> ranks_read = 0;
  std::atomic<std::uint64_t> events_read = 0;
  const auto advance = [&](std::uint64_t more_events) {
    const auto read = static_cast<double>(events_read += more_events);
    if (progress)
      progress("Reading", read <= events && events > 0 ? read / events
                                                       : static_cast<double>(ranks_read) / timelines.size());
  };
  tbb::parallel_for(
      tbb::blocked_range<Rank>(first_rank, first_rank + timelines.size(), grain),
      [&](const tbb::blocked_range<Rank>& ranks) {
        formats::otf2::EventReader reader(definitions, ranks.begin(), ranks.end(), advance);
        for (Rank rank = ranks.begin(); rank < ranks.end(); ++rank) {
          timeline_of(rank) = build_timeline(*this, kinds, own_sites(), rank, reader);
          ++ranks_read;
        }
      },
      tbb::simple_partitioner());
}

// Past that moment the other ranks' partners are missing, and the stopped rank would look idle.
void Block::clip_at_first_stop() {
  Time first_stop = Time::max();
  for (const Timeline& timeline : timelines) {
    if (timeline.figures.present && job.ranks[timeline.rank()].stop != Stop::none) {
      const Thread& main = timeline.threads[0];
      first_stop = std::min(first_stop, timeline.gap_start(main, main.end - 1));
    }
  }
  first_stop = all_reduce(exchange, first_stop, std::ranges::min);
  if (first_stop == Time::max()) return;
  clipped_at = first_stop;
  for (const Timeline& timeline : timelines) {
    end_before_clipping =
        std::max(end_before_clipping, timeline.figures.end + job.ranks[timeline.rank()].untraced);
  }
  end_before_clipping = all_reduce(exchange, end_before_clipping, std::ranges::max);
  for_each_rank([&](Timeline& timeline, SiteTable&) { clip(timeline, first_stop); });
}

void Block::keep_windows(bool running) {
  struct Bounds {
    Interval whole{Time::max(), Time::min()}, working{Time::min(), Time::min()};
    Time first_open_end = Time::max(), last_advance = Time::min();
  };
  const auto joined = [](const Bounds& a, const Bounds& b) {
    return Bounds{{std::min(a.whole.begin, b.whole.begin), std::max(a.whole.end, b.whole.end)},
                  {std::max(a.working.begin, b.working.begin), std::max(a.working.end, b.working.end)},
                  std::min(a.first_open_end, b.first_open_end),
                  std::max(a.last_advance, b.last_advance)};
  };
  Bounds bounds;
  for (const Timeline& timeline : timelines) {
    const RankFigures& rank = timeline.figures;
    if (!rank.present) continue;
    bounds = joined(bounds, {{rank.start, rank.end},
                             {rank.init_leave, rank.finalize_enter},
                             rank.finalized ? Time::max() : rank.end,
                             rank.standstill.since});
  }
  bounds = all_reduce(exchange, bounds, joined);
  if (bounds.whole.begin >= bounds.whole.end) return;
  const std::vector<Interval> gaps = common_gaps(*this, bounds.whole);
  Interval part = bounds.whole;
  if (running && bounds.last_advance > bounds.first_open_end) part.end = bounds.first_open_end;
  if (asked) part = part.within(*asked);
  if (!asked && gaps.empty() && part.end == bounds.whole.end) return;
  all_or_none(exchange, [&] {
    if (part.begin >= part.end)
      throw formats::InputError(definitions.anchor, "nothing of the run lies there: it lasts " +
                                                        words::seconds(seconds(bounds.whole.length())));
    if (overlap(gaps, part) == part.length())
      throw formats::InputError(definitions.anchor,
                                "no window of this long recording lies in that part; ask for a longer one");
  });
  windows.emplace(part, bounds.working, gaps, pauses_if_all_are_kept(*this));
  if (windows->has_gaps()) weigh_by_absences(*this, *windows, bounds.working.within(part));
  cut_out(*this, *windows);
}

void Block::for_each_rank(const std::function<void(Timeline&, SiteTable&)>& work) {
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, timelines.size()), [&](const auto& range) {
    SiteTable& table = own_sites();
    for (std::size_t i = range.begin(); i < range.end(); ++i) work(timelines[i], table);
  });
}

SiteTable& Block::own_sites() { return site_tables_->of_threads.local(); }

std::vector<SiteFigures> Block::sites() const {
  std::vector<SiteFigures> all;
  for (const SiteTable& table : site_tables_->of_threads) {
    for (const auto& [key, figures] : table) all.push_back(figures);
  }
  return all;
}

}  // namespace mpiwhy
