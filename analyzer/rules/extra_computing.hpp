#pragma once

// Why one run computes for longer than another, for `diff` and `scaling` alike.

#include "analyzer/model/explanation.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy {

struct Comparison {
  const Run& run;
  const Run& base;
  double factor = 1;  // of the base's times, for what the run should take
  // The same job and ranks as `run` on another number of hosts. Only that tells full hosts from more work.
  const Run* same_ranks = nullptr;
  bool is_scaling = false;  // then runs are weighed by their busy cores, and idle ones explain nothing
  bool has_more_traffic = false;
};

Loss extra_computing(const Comparison& comparison, double seconds);

}  // namespace mpiwhy
