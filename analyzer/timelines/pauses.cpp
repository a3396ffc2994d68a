#include "analyzer/timelines/pauses.hpp"

#include <utility>

namespace mpiwhy {

std::vector<Interval> PauseFinder::add_thread(const Timeline& timeline, CallIndex first, Time end,
                                              std::span<const PausedSpan> paused_spans) {
  const auto is = [&](CallIndex call, FunctionKind kind) {
    return call >= first && call < timeline.calls.size() && kinds_[timeline.calls[call].function] == kind;
  };
  std::vector<Interval> gaps;
  CallIndex resumer = no_call;  // a call that ends one pause does not begin the next
  for (const auto& [off, on, next] : paused_spans) {
    const bool was_asked_for = is(next - 1, FunctionKind::control) && next - 1 != resumer;
    // A long recording marks its gaps with the same records, but between any two calls.
    const bool ends_as_a_pause = !on || is(next, FunctionKind::control) || is(next, FunctionKind::finalize);
    if (job_.is_long && !(was_asked_for && ends_as_a_pause)) {
      gaps.push_back({off, on.value_or(end)});
      continue;
    }
    // The recorder may write the record only at the thread's next call.
    const bool may_be_late = was_asked_for && job_.recorded_by_mpiwhy;
    switches_.emplace_back(may_be_late ? std::min(off, timeline.calls[next - 1].leave) : off, false);
    if (on) switches_.emplace_back(*on, true);
    resumer = next;
  }
  return gaps;
}

// A thread learns of a switch only when it calls MPI, so the first one to tell of it counts.
void PauseFinder::finish(Timeline& timeline) {
  std::ranges::stable_sort(switches_, {}, &std::pair<Time, bool>::first);
  std::vector<Interval> pauses;
  bool is_on = true;
  for (const auto& [time, on] : switches_) {
    if (std::exchange(is_on, on) == on) continue;
    if (on)
      pauses.back().end = time;
    else
      pauses.push_back({time, timeline.figures.end});
  }
  timeline.pauses = united(std::move(pauses));
  // Another thread's record of a pause looks like a gap.
  std::erase_if(timeline.gaps, [&](const Interval& gap) {
    return overlap(timeline.pauses, {gap.begin, gap.begin + Time(1)}) > Time{};
  });
}

void mark_pauses(Timeline& timeline) {
  if (timeline.pauses.empty()) return;
  std::vector<Stall> stalls;
  for (const Thread& thread : timeline.threads) {
    for (CallIndex index = thread.first; index < thread.end; ++index) {
      Call& call = timeline.calls[index];
      Stall stall = timeline.stall_of(index);
      stall.call = index;
      stall.gap_paused = overlap(timeline.pauses, {timeline.work_start(thread, index), call.enter});
      call.stalled = call.stalled || stall.gap_paused > Time{};
      if (call.stalled) stalls.push_back(stall);
    }
  }
  timeline.stalls = std::move(stalls);
}

std::vector<Interval> pauses_if_all_are_kept(Block& block) {
  std::uint64_t made = 0, kept = 0;
  std::optional<std::uint16_t> control;
  for (const SiteFigures& total : block.job.site_totals) {
    if (kind_of(block.job.functions[total.site.function]) != FunctionKind::control) continue;
    control = total.site.function;
    made += total.calls;
  }
  if (!control) return {};
  std::vector<Interval> pauses;
  for (const Timeline& timeline : block.timelines) {
    kept += std::ranges::count_if(
        timeline.calls, [&](const Call& call) { return call.function == control && !call.end_mark; });
    pauses.insert(pauses.end(), timeline.pauses.begin(), timeline.pauses.end());
  }
  if (all_reduce(block.exchange, kept, std::plus()) < made) return {};
  return united(all_gather(block.exchange, united(std::move(pauses))));
}

}  // namespace mpiwhy
