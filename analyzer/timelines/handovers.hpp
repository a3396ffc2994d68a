#pragma once

#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

// A trace shows no thread starts, locks or joins. So a thread that begins, or wakes from a gap that it mostly
// slept through, is taken to have waited for the call that another thread of its rank left last before that.
void find_handovers(Timeline& timeline);

}  // namespace mpiwhy
