#pragma once

// Why one run computes for longer than another, for `diff` and `scaling` alike.

#include "analyzer/model/explanation.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy {

// The base run again, in as many copies at once as fill its hosts like another run's.
struct SideBySide {
  std::size_t copies = 0;
  double computing = 0;  // of the mean one
};

struct Comparison {
  const Run& run;
  const Run& base;
  double factor = 1;  // of the base's times, for what the run should take
  // The same job and ranks as `run` on another number of hosts.
  const Run* same_ranks = nullptr;
  bool is_scaling = false;  // then runs are weighed by their busy cores, and idle ones explain nothing
  bool has_more_traffic = false;
  const SideBySide* side_by_side = nullptr;
};

bool have_like_cpus(const Run& a, const Run& b);

Loss extra_computing(const Comparison& comparison, double seconds);

}  // namespace mpiwhy
