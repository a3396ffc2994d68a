#pragma once

#include "analyzer/model/run.hpp"

namespace mpiwhy {

// From when to when the run loses time to the cause, unless that is all along.
std::optional<Interval> time_span_of(const Run& run, Cause cause);

}  // namespace mpiwhy
