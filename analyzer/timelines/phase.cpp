#include "analyzer/timelines/passes.hpp"

namespace mpiwhy {
namespace {

void end_thread_at(Timeline& timeline, Thread& thread, Time end) {
  thread.start = std::min(thread.start, end);
  const auto calls = std::span(timeline.calls).subspan(thread.first, thread.end - thread.first - 1);
  // A call that merely ends at that instant stays.
  const auto kept = std::ranges::partition_point(
      calls, [&](const Call& call) { return call.enter < end && call.leave <= end; });
  const CallIndex mark = thread.first + (kept - calls.begin());
  const Time time = std::min(timeline.calls[mark].enter, end);
  timeline.calls[mark] = {time, time, time};
  timeline.calls[mark].end_mark = true;
  thread.end = mark + 1;
}

// What lies outside the working phase still counts as a message, but ties nothing together in the replay.
void drop_references(Timeline& timeline) {
  const Thread main = timeline.threads[0];
  const auto detach = [&](auto& operations) {
    for (auto& operation : operations) {
      if (std::min(operation.begin, operation.end) >= main.first &&
          std::max(operation.begin, operation.end) < main.end - 1)
        continue;
      if (!is_replayed(timeline, operation.begin)) operation.begin = no_call;
      if (operation.end != no_call && !is_replayed(timeline, operation.end)) operation.end = no_call;
    }
  };
  detach(timeline.sends);
  detach(timeline.receives);
  detach(timeline.collectives);
  std::erase_if(timeline.stalls, [&](const Stall& stall) { return !is_replayed(timeline, stall.call); });
  std::erase_if(timeline.handovers, [&](const Handover& handover) {
    return !is_replayed(timeline, handover.call) || !is_replayed(timeline, handover.after);
  });
}

}  // namespace

bool is_replayed(const Timeline& timeline, CallIndex call) {
  if (call >= timeline.threads.back().end - 1) return false;
  const Thread& thread = timeline.thread_of(call);
  return call >= thread.first && call + 1 < thread.end;
}

void keep_working_phase(Timeline& timeline, CallIndex init, CallIndex finalize) {
  if (timeline.threads.empty()) return;
  RankFigures& figures = timeline.figures;

  figures.initialized = init != no_call;
  figures.init_enter = figures.initialized ? timeline.calls[init].enter : figures.start;
  figures.init_leave = figures.initialized ? timeline.calls[init].leave : figures.start;
  if (finalize != no_call && timeline.calls[finalize].enter < figures.init_leave) finalize = no_call;
  if (finalize != no_call) figures.end = timeline.calls[finalize].leave;
  figures.finalize_enter = finalize == no_call ? figures.end : timeline.calls[finalize].enter;

  for (Thread& thread : timeline.threads) {
    if (init >= thread.first && init < thread.end) thread.first = init + 1;
    while (thread.first + 1 < thread.end && timeline.calls[thread.first].enter < figures.init_leave)
      ++thread.first;
    thread.start = std::max(thread.start, figures.init_leave);
    Call& mark = timeline.calls[thread.end - 1];
    mark.enter = std::max(mark.enter, thread.start);
    if (finalize >= thread.first && finalize < thread.end) {
      thread.end = finalize + 1;
      timeline.calls[finalize] = {figures.finalize_enter, figures.finalize_enter, figures.finalize_enter};
      timeline.calls[finalize].end_mark = true;
    } else {
      mark.ready = mark.leave = mark.enter;
      if (mark.enter > figures.finalize_enter) end_thread_at(timeline, thread, figures.finalize_enter);
    }
  }
  drop_references(timeline);
}

void clip(Timeline& timeline, Time end) {
  RankFigures& figures = timeline.figures;
  if (timeline.threads.empty()) return;
  end = std::max(end, figures.init_leave);
  figures.end = std::min(figures.end, end);
  if (figures.finalize_enter <= end) return;
  for (Thread& thread : timeline.threads) end_thread_at(timeline, thread, end);
  figures.finalize_enter = end;
  drop_references(timeline);
}

}  // namespace mpiwhy
