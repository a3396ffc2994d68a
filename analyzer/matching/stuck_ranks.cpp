// The time in which a job is stuck lies outside the working phase, as MPI_Finalize does. So no replay, share
// or step has a part of it. The graph's nodes must stay, so later calls are not dropped but shrunk to an
// instant.

#include "analyzer/matching/passes.hpp"
#include "analyzer/model/hang.hpp"
#include "analyzer/timelines/passes.hpp"

namespace mpiwhy {
namespace {

struct Verdict {
  std::vector<Unfinished> waits;  // those that are nothing else, by rank
  bool hangs = false;
};

bool on_any_worker(Block& block, bool holds) {
  return all_reduce(block.exchange, holds ? 1 : 0, std::plus()) > 0;
}

// The same on all workers.
Verdict verdict_of(Block& block) {
  const Time end = block.asked ? block.asked->end : Time::max();
  std::vector<RankFigures> ranks;
  std::vector<Unfinished> unfinished;
  for (Timeline& timeline : block.timelines) {
    Standstill& standstill = timeline.figures.standstill;
    if (standstill.polling_since >= end) standstill.polling.reset();
    if (timeline.figures.present) ranks.push_back(timeline.figures);
    std::ranges::copy_if(timeline.unfinished, std::back_inserter(unfinished),
                         [&](const Unfinished& call) { return call.since < end; });
  }
  ranks = gather(block.exchange, std::move(ranks));
  std::vector<Unfinished> waits = last_waits(ranks, gather(block.exchange, std::move(unfinished)));
  const bool hangs = hang_of(block.job, ranks, waits).has_value();
  if (!hangs) waits = waits_without_partner(block.job, ranks, waits);
  return {all_gather(block.exchange, waits), on_any_worker(block, hangs)};
}

Time squeezed(const Block& block, Time time) { return block.windows ? block.windows->squeezed(time) : time; }

// Until the last of its threads began to wait for good, or ended.
Time end_of_work(const Block& block, const Timeline& timeline, std::span<const Unfinished> waits) {
  Time end = timeline.figures.init_leave;
  for (const Thread& thread : timeline.threads) {
    const auto wait = std::ranges::find_if(waits, [&](const Unfinished& call) {
      return &thread ==
             (is_replayed(timeline, call.call) ? &timeline.thread_of(call.call) : timeline.threads.data());
    });
    const Time last = timeline.calls[thread.end - 1].enter;
    end = std::max(end, wait == waits.end() ? last : std::min(last, squeezed(block, wait->since)));
  }
  return end;
}

void shorten_stalls(Timeline& timeline, Time end) {
  const auto share_before_end = [&](Time from, Time to) {
    return to <= end ? 1 : part_of(std::max(end - from, Time{}), to - from);
  };
  for (Stall& stall : timeline.stalls) {
    const Call& call = timeline.calls[stall.call];
    stall.scale_gap(
        share_before_end(timeline.gap_start(timeline.thread_of(stall.call), stall.call), call.enter));
    stall.queued = scaled(stall.queued, share_before_end(call.enter, call.leave));
  }
}

// The stalls tell when a rank was off the CPU. The other counters are taken to have risen evenly.
void shorten_counters(Timeline& timeline, Time end) {
  RankFigures& rank = timeline.figures;
  const Scheduling whole = rank.scheduling;
  const OffCpu before = timeline.off_cpu();
  shorten_stalls(timeline, end);
  const OffCpu after = timeline.off_cpu();
  scale_counters(rank, part_of(end - rank.init_leave, rank.finalize_enter - rank.init_leave));
  for (const auto part : {&Scheduling::queued, &Scheduling::throttled})
    rank.scheduling.*part = scaled(whole.*part, part_of(after.queued, before.queued));
  for (const auto part :
       {&Scheduling::asleep_with_io, &Scheduling::asleep_without_io, &Scheduling::awaiting_children})
    rank.scheduling.*part = scaled(whole.*part, part_of(after.asleep, before.asleep));
}

void stop_at(Graph& graph, Timeline& timeline, Time end) {
  if (end >= timeline.figures.finalize_enter) return;
  shorten_counters(timeline, end);
  std::erase_if(graph.needs[graph.index_of(timeline)],
                [&](const Need& need) { return timeline.calls[need.call].ready > end; });
  for (Thread& thread : timeline.threads) {
    thread.start = std::min(thread.start, end);
    for (Call& call : std::span(timeline.calls).first(thread.end).subspan(thread.first)) {
      for (Time* time : {&call.enter, &call.ready, &call.leave}) *time = std::min(*time, end);
    }
  }
  timeline.figures.finalize_enter = end;
}

}  // namespace

void stop_where_stuck(Graph& graph) {
  Block& block = graph.block;
  const bool is_open = std::ranges::any_of(block.timelines, [](const Timeline& timeline) {
    return !timeline.unfinished.empty() || timeline.figures.standstill.polling;
  });
  if (!on_any_worker(block, is_open) || block.clipped_at) return;
  const Verdict verdict = verdict_of(block);
  const auto waits_of = [&](const Timeline& timeline) -> std::span<const Unfinished> {
    return {std::ranges::lower_bound(verdict.waits, timeline.rank(), {}, &Unfinished::rank),
            std::ranges::upper_bound(verdict.waits, timeline.rank(), {}, &Unfinished::rank)};
  };

  Time last_work = Time::min(), last_end = Time::min();
  for (const Timeline& timeline : block.timelines) {
    const RankFigures& rank = timeline.figures;
    if (!rank.present) continue;
    // In a hang, what a rank does after its last advance gets the job no further.
    const bool is_stuck_outside = verdict.hangs && !rank.finalized && waits_of(timeline).empty();
    last_work = std::max(last_work, is_stuck_outside ? squeezed(block, rank.standstill.since)
                                                     : end_of_work(block, timeline, waits_of(timeline)));
    if (!rank.finalized && !waits_of(timeline).empty()) last_end = std::max(last_end, rank.end);
  }
  last_work = all_reduce(block.exchange, last_work, std::ranges::max);
  // Ranks may also outlive the one that they wait for, as when that has crashed.
  const bool hangs =
      verdict.hangs || all_reduce(block.exchange, last_end, std::ranges::max) >= last_work + least_hang;

  block.for_each_rank([&](Timeline& timeline, SiteTable&) {
    RankFigures& rank = timeline.figures;
    const std::span<const Unfinished> waits = waits_of(timeline);
    if (!rank.present || rank.finalized || (waits.empty() && !hangs)) return;
    rank.stuck = waits.empty() ? Stuck::outside_mpi : hangs ? Stuck::in_hang : Stuck::awaiting_partner;
    stop_at(graph, timeline,
            std::max(std::min(end_of_work(block, timeline, waits), last_work), rank.init_leave));
    // One thread may wait while another still works.
    for (const Unfinished& wait : waits) {
      if (is_replayed(timeline, wait.call)) timeline.calls[wait.call].ready = timeline.calls[wait.call].leave;
    }
  });
}

}  // namespace mpiwhy
