#pragma once

// How a rank's events become its timeline: build_timeline reads them, and runs the other passes in their
// order.

#include "analyzer/timelines/block.hpp"
#include "analyzer/timelines/function_kind.hpp"

namespace mpiwhy {

// Thread by thread. Calls outside Init to Finalize only count in the site table.
Timeline build_timeline(const Block& block, std::span<const FunctionKind> kinds, SiteTable& sites, Rank rank,
                        formats::otf2::EventReader& reader);

// The replay covers the working phase: from the end of MPI_Init to the start of MPI_Finalize.
// Notes the times of `init` and `finalize` (either may be no_call), and narrows the threads to the calls
// between them.
void keep_working_phase(Timeline& timeline, CallIndex init, CallIndex finalize);

// Whether the call lies in the working phase.
bool is_replayed(const Timeline& timeline, CallIndex call);

// Ends the working phase at `end`, dropping later calls and what they began or completed.
void clip(Timeline& timeline, Time end);

struct TimedSample {
  Time time;
  formats::otf2::Sample sample;
  std::uint64_t socket_bytes = 0;  // at most this many of the I/O bytes so far were MPI's messages
  bool follows_gap = false;        // so only its times mean anything, and only to the next sample

  std::uint64_t rise_since(const TimedSample& before, formats::archive::SampleField field) const {
    const std::uint64_t from = before.sample.values[field], to = sample.values[field];
    return to > from && !sample.missing[field] && !before.sample.missing[field] ? to - from : 0;
  }
  std::uint64_t file_bytes_since(const TimedSample& before) const {
    const std::uint64_t all = rise_since(before, formats::archive::io_bytes);
    return all - std::min(all, socket_bytes - before.socket_bytes);
  }
};

// Without these fields, sleep and the wait for a CPU cannot be measured.
bool tells_time_off_cpu(const formats::otf2::Sample& sample);

// One thread's samples of a long recording, with one at each edge of its windows in place of those in the
// gaps.
std::vector<TimedSample> with_window_edges(std::span<const TimedSample> samples,
                                           std::span<const Interval> gaps);

// The times that the windows of a long recording do not show for all ranks. Every worker calls it.
std::vector<Interval> common_gaps(Block& block, Interval whole);

std::vector<Absence> absences_in(std::span<const TimedSample> samples);

// A pause that lasts as long as a window is in too few of them, or too many. But the scheduler's counts run
// on through the gaps, so the windows are weighed to agree with those. Every worker calls it.
void weigh_by_absences(Block& block, Windows& windows, Interval working);

// Finds, from the scheduler's samples, in which gaps and calls the thread was off the CPU and why. Threads
// must come in order.
void assign_stalls(Timeline& timeline, const Thread& thread, std::span<const TimedSample> samples,
                   Interval part);

// A rank that sleeps until its GPU is done is no more blocked than one that spins.
void count_gpu_sleep_as_work(const Job& job, Timeline& timeline);

// What the kernel did for the main thread between these samples, and how much of it outside MPI.
KernelCounts count_kernels_work(const Timeline& timeline, std::span<const TimedSample> samples);

CoreSpeed core_speed_in(std::span<const TimedSample> samples, Interval part);

// A stack may end before the user's code: it is too deep, or assembly language hides its callers. Such a
// sample gets the caller of the nearest one in the same library that has one.
void find_callers(const Job& job, std::span<formats::otf2::CodeSample> samples);

Standstill standstill_of(const Job& job, const Timeline& timeline);

struct FoldedPolls {
  CallIndex call;
  std::uint64_t count;
  Time inside;
};

// Counts what the recorder has paid for, while each call is still there.
void weigh_calls(Timeline& timeline, std::span<const FoldedPolls> folded);

// Fills Standstill::polling, while each call is still there. Only the `part` has stalls, which tell sleep
// from work.
void find_endless_polling(Timeline& timeline, std::span<const FunctionKind> kinds,
                          std::span<const FoldedPolls> folded, Interval part);

// Polling or probing for a message is waiting for it. So each run of failed polls becomes one call with the
// call that ends it. If the program worked between the polls, that work moves in front of the merged call.
void merge_polls(Timeline& timeline, std::span<const FunctionKind> kinds,
                 std::span<const FoldedPolls> folded);

// A trace shows no thread starts, locks or joins. So a thread that begins, or wakes from a gap that it mostly
// slept through, is taken to have waited for the call that another thread of its rank left last before that.
void find_handovers(Timeline& timeline);

// Cuts the block's timelines down to the windows, squeezed together. Every worker calls it.
void cut_out(Block& block, const Windows& windows);

}  // namespace mpiwhy
