#include "analyzer/replay/extent.hpp"

namespace mpiwhy {
namespace {

Extent combined(Extent a, const Extent& b) {
  a.ranks += b.ranks;
  a.start = std::min(a.start, b.start);
  a.last_init = std::max(a.last_init, b.last_init);
  a.last_finalize = std::max(a.last_finalize, b.last_finalize);
  a.end = std::max(a.end, b.end);
  a.initialized_at = std::max(a.initialized_at, b.initialized_at);
  a.useful += b.useful;
  a.compute += b.compute;
  a.transfers += b.transfers;
  a.queued += b.queued;
  a.asleep += b.asleep;
  a.trace_storage += b.trace_storage;
  a.paused += b.paused;
  a.hung_ranks += b.hung_ranks;
  a.before_hanging += b.before_hanging;
  a.hangs = a.hangs || b.hangs;
  a.initialized = a.initialized || b.initialized;
  a.finalized = a.finalized || b.finalized;
  a.sampled = a.sampled || b.sampled;
  a.has_recorder_cost = a.has_recorder_cost || b.has_recorder_cost;
  return a;
}

}  // namespace

Extent extent_of(Block& block) {
  Extent own;
  for (const Timeline& timeline : block.timelines) {
    const RankFigures& rank = timeline.figures;
    if (!rank.present) continue;
    Time queued{}, trace_storage{};
    for (const Stall& stall : timeline.stalls) {
      queued += stall.gap_queued + stall.contention;
      trace_storage += stall.gap_recorder;
    }
    const bool is_hung = rank.stuck == Stuck::in_hang;
    own = combined(own, {.ranks = 1,
                         .start = rank.start,
                         .last_init = rank.init_enter,
                         .last_finalize = rank.finalize_enter,
                         .end = rank.end,
                         .initialized_at = rank.init_leave,
                         .useful = Load(rank.useful),
                         .compute = Load(rank.compute),
                         .transfers = rank.transfers,
                         .queued = queued,
                         .asleep = rank.scheduling.asleep,
                         .trace_storage = trace_storage,
                         .paused = rank.paused,
                         .hung_ranks = is_hung ? 1 : 0,
                         .before_hanging = is_hung ? rank.finalize_enter : Time{},
                         .hangs = is_hung || rank.stuck == Stuck::outside_mpi,
                         .initialized = rank.initialized,
                         .finalized = rank.finalized || rank.time_stuck(Stuck::no) > Time{},
                         .sampled = rank.sampled,
                         .has_recorder_cost = timeline.recorder_cost.is_charged});
  }
  return all_reduce(block.exchange, own, combined);
}

}  // namespace mpiwhy
