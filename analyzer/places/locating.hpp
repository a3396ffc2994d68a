#pragma once

#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Of a run that is measured but for its places. `critical` and `stalls` are those of the critical path.
Places places_of(const Run& run, std::vector<StackTime> critical, const std::vector<StackTime>& stalls);

}  // namespace mpiwhy
