#pragma once

#include "analyzer/model/finding.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy {

// What the evidence says of one of a cause's reasons.
struct Explanation {
  std::optional<Reason> reason;  // empty where the evidence does not settle it
  Time lost = Time(1);           // by the rank that it held up longest; only the ratios count
  std::vector<Rank> ranks;
  std::string evidence;
  std::string advice;
};

// For a cause with one reason.
Finding finding_of(Cause cause, double seconds, Explanation explanation);

// Why `run` lost `seconds` more to the cause than `factor` times what `base` did. Nothing for a cause that
// the trace cannot tell from waiting, nor for compute, which only a comparison explains.
std::optional<Finding> explain_excess(const Run& run, const Run& base, double factor, Cause cause,
                                      double seconds);

// Largest first.
std::vector<Finding> findings_of(const Run& run);

// Why the cause's time may really be something else; empty if there is no such doubt.
std::string_view doubt_about(const Run& run, Cause cause);

}  // namespace mpiwhy
