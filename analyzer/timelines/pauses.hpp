#pragma once

// A program may switch the recording off and on, with MPI_Pcontrol or another tool's means. That holds for
// the whole process. Such a pause may have been work, sleep or MPI, so it counts as none of them.

#include "analyzer/timelines/block.hpp"
#include "analyzer/timelines/function_kind.hpp"

namespace mpiwhy {

// Between a thread's MeasurementOff and MeasurementOn.
struct PausedSpan {
  Time off{};
  std::optional<Time> on;  // none if the thread's events end first
  CallIndex next = 0;      // the thread's first call after it
};

class PauseFinder {
 public:
  PauseFinder(const Job& job, std::span<const FunctionKind> kinds) : job_(job), kinds_(kinds) {}

  // Of a thread whose calls begin at `first`, are the timeline's last, and end at `end`.
  // Returns those that are no pauses, but a long recording's gaps.
  std::vector<Interval> add_thread(const Timeline& timeline, CallIndex first, Time end,
                                   std::span<const PausedSpan> paused_spans);
  // Fills the timeline's pauses, once it has all threads and their gaps.
  void finish(Timeline& timeline);

 private:
  const Job& job_;
  std::span<const FunctionKind> kinds_;
  std::vector<std::pair<Time, bool>> switches_;  // true for on
};

// Sets Stall::gap_paused, once the calls have their final places.
void mark_pauses(Timeline& timeline);

// All ranks' pauses if a long recording has kept every one, so that none lies in a gap; else nothing.
// Every worker calls it.
std::vector<Interval> pauses_if_all_are_kept(Block& block);

}  // namespace mpiwhy
