#pragma once

// How a run went over time.

#include <vector>

#include "analyzer/model/cause.hpp"
#include "analyzer/model/windows.hpp"

namespace mpiwhy {

// Priced as a run of its own, so work that moves between ranks is `imbalance` in a short one.
struct Period {
  Interval when;
  CauseSeconds causes;
  double calls = 0;  // of all ranks; a run of polls is one
};

// The pattern of calls that the run repeats.
struct Step {
  Time length{};
  std::uint64_t count = 0;
  Site site;  // the call after its longest computing
};

// The shares of `serialization` that each kind of evidence explains.
struct Turns {
  double every_step = 0;  // it stays if each piece of work takes its mean time
  double drift = 0;       // the rank with most work changes over the run
  double brief = 0;       // single pieces of work take longer, in no pattern
  double in_order = 0;    // they do so in a pattern that repeats
  Time chance{};          // the standard deviation that such delays give a rank's sum of work
};

struct Course {
  std::vector<Period> slices;   // of equal length, between MPI_Init and MPI_Finalize
  std::vector<Period> periods;  // stretches that behave alike, over the whole run
  std::optional<Step> step;
  Turns turns;
};

}  // namespace mpiwhy
