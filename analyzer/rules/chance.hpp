#pragma once

// Ranks with equal work still differ: their cores run at uneven speed, and their steps vary at random.

#include "analyzer/model/explanation.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Of `imbalance` or `serialization`, the seconds that this may account for.
double seconds_by_chance(const Run& run, Cause cause);

// Takes the reasons that rest only on ranks being late out of `found`, if chance leaves less than `least` of
// them. Returns their seconds.
// The loss lies in this `part` of the run, and chance is spread over all of it.
double discount_chance(const Run& run, Cause cause, double part, double least, Explanations& found);

}  // namespace mpiwhy
