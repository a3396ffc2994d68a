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

// Ends the working phase at `end`, dropping later calls and what they began or completed.
void clip(Timeline& timeline, Time end);

struct TimedSample {
  Time time;
  formats::otf2::Sample sample;
  std::uint64_t socket_bytes = 0;  // at most this many of the I/O bytes so far were MPI's messages
};

// Without these fields, sleep and the wait for a CPU cannot be measured.
bool tells_time_off_cpu(const formats::otf2::Sample& sample);

// Finds, from the scheduler's samples, in which gaps and calls the thread was off the CPU and why. Threads
// must come in order.
void assign_stalls(Timeline& timeline, const Thread& thread, std::span<const TimedSample> samples);

struct FoldedPolls {
  CallIndex call;
  std::uint64_t count;
  Time inside;
};

// Polling or probing for a message is waiting for it. So each run of failed polls becomes one call with the
// call that ends it. If the program worked between the polls, that work moves in front of the merged call.
void merge_polls(Timeline& timeline, std::span<const FunctionKind> kinds,
                 std::span<const FoldedPolls> folded);

// A trace shows no thread starts, locks or joins. So a thread that begins, or wakes from a gap that it mostly
// slept through, is taken to have waited for the call that another thread of its rank left last before that.
void find_handovers(Timeline& timeline);

}  // namespace mpiwhy
