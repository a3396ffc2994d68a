#pragma once

#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

// Throws InputError if the ranks [first, end) need more memory than this process may use.
void require_memory_for(const Definitions& definitions, Rank first, Rank end);

}  // namespace mpiwhy
