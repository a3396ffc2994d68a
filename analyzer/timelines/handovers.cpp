#include "analyzer/timelines/passes.hpp"

namespace mpiwhy {
namespace {

// Every call of the rank's threads, by the time it was left.
std::vector<CallIndex> by_leaving(const Timeline& timeline) {
  std::vector<CallIndex> order;
  for (const Thread& thread : timeline.threads) {
    for (CallIndex call = thread.first; call + 1 < thread.end; ++call) order.push_back(call);
  }
  std::ranges::stable_sort(order, {}, [&](CallIndex call) { return timeline.calls[call].leave; });
  return order;
}

}  // namespace

void find_handovers(Timeline& timeline) {
  if (timeline.threads.size() < 2) return;
  const std::vector<CallIndex> order = by_leaving(timeline);
  const auto leave_of = [&](CallIndex call) { return timeline.calls[call].leave; };
  auto stall = timeline.stalls.begin();
  for (Thread& thread : timeline.threads) {
    // Until its first call a new thread does not exist; its rank's main thread is at work.
    const bool main = &thread == timeline.threads.data();
    if (!main) thread.start = std::min(timeline.figures.init_leave, thread.start);
    for (CallIndex call = thread.first; call < thread.end; ++call) {
      const Time enter = timeline.calls[call].enter;
      const Time gap_start = timeline.gap_start(thread, call);
      Stall none;
      Stall& off_cpu = timeline.calls[call].stalled ? *stall++ : none;
      const Time recorded = enter - gap_start - overlap(timeline.pauses, {gap_start, enter});
      const bool mostly_slept = off_cpu.gap_idle > recorded / 2;
      if ((main || call != thread.first) && !mostly_slept) continue;
      const auto later = std::ranges::lower_bound(order, enter, {}, leave_of);
      if (later == order.begin() || leave_of(later[-1]) <= gap_start) continue;
      timeline.handovers.push_back({call, later[-1]});
      const Time own = enter - leave_of(later[-1]) - overlap(timeline.pauses, {leave_of(later[-1]), enter});
      off_cpu.gap_queued = std::min(off_cpu.gap_queued, own);
      off_cpu.gap_recorder = std::min(off_cpu.gap_recorder, own);
      off_cpu.gap_asleep =
          std::clamp(off_cpu.gap_asleep - (recorded - own), Time{}, own - off_cpu.gap_queued);
    }
  }
}

}  // namespace mpiwhy
