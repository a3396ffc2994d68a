#pragma once

#include "analyzer/matching/graph.hpp"

namespace mpiwhy {

// A piece of the program's work is known by the calls on either side of it.
inline std::uint64_t work_before(const Timeline& timeline, CallIndex call) {
  const auto bits = [](const Call& side) { return side.path * 0x9e3779b1U + side.function; };
  return std::uint64_t{call == 0 ? 0 : bits(timeline.calls[call - 1])} << 32U | bits(timeline.calls[call]);
}

// A rank's pieces of work, sorted by `work_before`, each with a time.
using WorkTimes = std::vector<std::pair<std::uint64_t, Time>>;

struct Removed {
  bool startup = false, trace_storage = false, recorder = false, cpu_contention = false, blocked = false;
  bool mpi_io = false, network = false, local_communication = false, pauses = false;
  // By timeline: what each piece of work takes in place of its measured time.
  const std::vector<WorkTimes>* steady_work = nullptr;

  // What is left of each.
  Time start_of(const Timeline& timeline, const Thread& thread, Time origin) const {
    return thread.start - (startup && timeline.figures.initialized ? timeline.figures.init_leave : origin);
  }
  Time transfer_of(const Timeline& timeline, const Call& call, const Stall& stall) const {
    const bool free = call.file ? mpi_io : call.network ? network : local_communication;
    if (free) return {};
    return call.transfer() - (cpu_contention ? stall.contention : Time{}) -
           (recorder ? timeline.recorder_in(call, stall) : Time{});
  }
  Time gap_of(const Timeline& timeline, const Call& call, const Stall& stall, Time gap) const {
    if (recorder) gap -= timeline.recorder_before(call, stall, gap);
    if (!call.stalled) return gap;
    if (trace_storage) gap -= stall.gap_recorder;
    if (cpu_contention) gap -= stall.gap_queued;
    if (blocked) gap -= stall.gap_asleep;
    if (pauses) gap -= stall.gap_paused;
    return std::max(gap, Time{});
  }
  Time steady_gap(const Graph& graph, const Timeline& timeline, CallIndex call) const {
    const WorkTimes& times = (*steady_work)[graph.index_of(timeline)];
    return std::ranges::lower_bound(times, work_before(timeline, call), {}, &WorkTimes::value_type::first)
        ->second;
  }
};

inline constexpr Removed all_losses = {true, true, true, true, true, true, true, true, true};

// The thread's own work before the call.
inline Time useful_before(const Timeline& timeline, const Thread& thread, CallIndex call) {
  const Call& next = timeline.calls[call];
  const Time gap = next.enter - (timeline.handovers.empty() ? timeline.gap_start(thread, call)
                                                            : timeline.work_start(thread, call));
  return all_losses.gap_of(timeline, next, timeline.stall_of(call), gap);
}

struct Replayed {
  Time makespan{};                  // until the last rank enters MPI_Finalize
  std::vector<std::int64_t> nodes;  // this worker's, in nanoseconds
  bool restarts_at_cuts = false;    // each at its measured time, which the later nodes then count from
};

// Walks the calls in dependency order with leave = max(enter, dependencies) + transfer. Times count from
// `origin`, the first rank's start. With nothing removed it gives back the trace.
Replayed replay(const Graph& graph, Time origin, const Removed& removed);

// How far the replay had come when the measured run was at each of the `marks`, which ascend.
std::vector<Time> progress_at(const Graph& graph, Time origin, const Removed& removed,
                              const Replayed& replayed, std::span<const Time> marks);

}  // namespace mpiwhy
