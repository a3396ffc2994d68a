#pragma once

#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

struct TimedSample {
  Time time;
  formats::otf2::Sample values;
  std::uint64_t socket_bytes = 0;  // at most this many of the I/O bytes so far were MPI's messages
};

// Finds, from the scheduler's samples, in which gaps and calls the thread was off the CPU and why. Threads
// must come in order.
void assign_stalls(Timeline& timeline, const Thread& thread, std::span<const TimedSample> samples);

}  // namespace mpiwhy
