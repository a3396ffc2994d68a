#pragma once

// The places that a cause's seconds go to.

#include "analyzer/model/run.hpp"

namespace mpiwhy {

using SpentTest = std::function<bool(const Spent&)>;
inline bool any_spent(const Spent& /*spent*/) { return true; }

// Of the run's length.
inline PlaceShares places_of(const Run& run) { return run.places.sum(run.places.critical); }

// Where the cause's time is spent, as far as that passes `test`. Their seconds are the mean rank's; for
// `imbalance` the busiest rank's beyond that, and for `serialization` the critical path's.
PlaceShares places_of(const Run& run, Cause cause, const SpentTest& test = any_spent);

}  // namespace mpiwhy
