#pragma once

// Another tool's regions as samples of the code. A program may enter millions between two MPI calls, so each
// one's own time is summed for a while.

#include <algorithm>
#include <vector>

#include "formats/otf2/events.hpp"

namespace mpiwhy::formats::otf2 {

class RegionTimes {
 public:
  // The thread was outside MPI from `from` to `to`, in `regions`, outermost first.
  void add(const Definitions& definitions, const std::vector<std::uint32_t>& regions, Time from, Time to,
           EventSink& sink);
  // Before each call, and at the end.
  void flush(EventSink& sink) {
    for (const CodeSample& sum : sums_) sink.code_sample(sum);
    sums_.clear();
  }

 private:
  std::vector<CodeSample> sums_;  // all have the time of the first
};

}  // namespace mpiwhy::formats::otf2
