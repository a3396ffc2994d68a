#pragma once

#include "analyzer/causes/run.hpp"
#include "analyzer/values/finding.hpp"

namespace mpiwhy {

// A cause below this share of the wall time, the loss or the change is no finding.
inline constexpr double least_finding_share = 0.05;

// What the run's evidence says of `cause`, with the run's own seconds. Nothing for compute, which is no loss
// within one run, nor for a cause that the trace cannot tell from waiting.
std::optional<Finding> explain(const Run& run, Cause cause);

// Largest first.
std::vector<Finding> findings_of(const Run& run);

// Why the cause's time may really be something else; empty if there is no such doubt.
std::string_view doubt_about(const Run& run, Cause cause);

// "the network's bandwidth", "ranks bound to the same core"
std::string in_a_few_words(const Finding& finding);

}  // namespace mpiwhy
