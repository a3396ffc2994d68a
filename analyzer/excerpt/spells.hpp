#pragma once

// A thread's time as a sequence of states.

#include "analyzer/model/rank_state.hpp"
#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy::excerpt {

// The calls [first, end) of a thread.
struct CallRange {
  std::uint32_t thread = 0;
  CallIndex first = 0, end = 0;
  std::size_t window = 0;  // in a trace with gaps
};

// The trace does not say when within a gap or a transfer a thread was off its CPU. So several spells may
// share an interval, each with its part of the time.
struct Spell {
  enum class Part : std::uint8_t { start_or_end, gap, wait, transfer };

  Part part{};
  Interval when;
  RankState state;
  Time time{};
  CallIndex call = no_call;

  Time time_within(Interval interval) const {
    const Time shared = when.overlap(interval);
    return time == when.length()     ? shared
           : shared == when.length() ? time
                                     : scaled(time, part_of(shared, when.length()));
  }
};

inline Cause moving_state_of(const Call& call) {
  return call.file ? Cause::mpi_io : call.network ? Cause::network : Cause::local_communication;
}

template <typename Visit>
void for_each_spell(const Timeline& timeline, const CallRange& range, const Visit& visit) {
  const Thread& thread = timeline.threads[range.thread];
  using enum Spell::Part;
  const auto spend = [&](Spell::Part part, Interval when, RankState state, Time time, CallIndex call) {
    if (time > Time{} && when.end > when.begin) visit(Spell{part, when, state, time, call});
  };
  const bool is_main = range.thread == 0;
  const Interval start{timeline.figures.start, thread.start};
  if (is_main && range.first == thread.first)
    spend(start_or_end, start, Cause::startup, start.length(), no_call);
  for (CallIndex i = range.first; i < range.end; ++i) {
    const Call& call = timeline.calls[i];
    const Stall& stall = timeline.stall_of(i);
    const Interval before{timeline.gap_start(thread, i), call.enter}, moving{call.ready, call.leave};
    spend(gap, before, Cause::untraced, stall.gap_paused, i);
    spend(gap, before, Cause::cpu_contention, stall.gap_queued, i);
    spend(gap, before, Cause::blocked, stall.gap_asleep, i);
    spend(gap, before, Cause::compute,
          before.length() - stall.gap_paused - stall.gap_queued - stall.gap_asleep, i);
    spend(wait, {call.enter, call.ready}, waiting_in_mpi, call.ready - call.enter, i);
    spend(transfer, moving, Cause::cpu_contention, stall.contention, i);
    spend(transfer, moving, moving_state_of(call), moving.length() - stall.contention, i);
  }
  const Interval end{timeline.calls[thread.end - 1].leave, timeline.figures.end};
  if (is_main && range.end == thread.end)
    spend(start_or_end, end, last_state_of(timeline.figures), end.length(), no_call);
}

}  // namespace mpiwhy::excerpt
