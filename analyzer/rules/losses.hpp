#pragma once

#include "analyzer/model/finding.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy {

// What the evidence says of one of a cause's reasons.
struct Explanation {
  std::optional<Reason> reason;  // empty where the evidence does not settle it
  Time lost = Time(1);           // by the rank that it held up longest; mostly only the ratios count
  std::vector<Rank> ranks;
  std::string evidence;
  std::string advice;
  std::vector<CodeShare> code;
  std::optional<Fix> fix;
  std::vector<Fix> other_fixes;

  // Without `saves`, the fix saves all of this part of the cause.
  void propose(std::string sentence, const std::optional<Fix>& proposed, std::optional<double> saves = {}) {
    advice = std::move(sentence);
    fix = proposed;
    if (fix) fix->saves = saves;
  }
  void or_else(std::optional<Fix> other, std::optional<double> saves = {}) {
    if (other) other_fixes.emplace_back(std::move(*other)).saves = saves;
  }
};

// Why `run` lost `seconds` more to the cause than `factor` times what `base` did. Nothing for a cause that
// the trace cannot tell from waiting. `in_launcher` of those seconds lie before the runs' wall times.
std::optional<Finding> explain_excess(const Run& run, const Run& base, double factor, Cause cause,
                                      double seconds, double in_launcher = 0);

// The same for compute. `otherwise` explains what no reason within one run does, given its seconds. Where
// the runs are weighed by the cores that they kept busy, idle ones explain nothing.
Finding explain_compute_excess(const Run& run, const Run& base, double factor, double seconds,
                               bool counts_idle_cores,
                               const std::function<Explanation(double seconds)>& otherwise);

// The time in the launcher if it is worth a finding, or else 0.
Time long_launch(const Run& run);

// The functions that take longer in `run` than `factor` times what they do in `base`, by how much, most
// first.
std::vector<CodeShare> grown_code(std::span<const FunctionSpread> run, std::span<const FunctionSpread> base,
                                  double factor);

// Largest first.
std::vector<Finding> findings_of(const Run& run);

// Why the cause's time may really be something else; empty if there is no such doubt.
std::string_view doubt_about(const Run& run, Cause cause);

}  // namespace mpiwhy
