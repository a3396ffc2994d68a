#pragma once

// What scaling and diff share: one run's causes less another's.

#include "analyzer/model/finding.hpp"
#include "analyzer/model/run.hpp"
#include "analyzer/views/document.hpp"

namespace mpiwhy::compare {

// run - base * factor, cause by cause. A cause that only one of them can tell is unknown, and its time goes
// to compute, so that the rest still sums to the difference of the wall times.
// All are unknown if a job was killed, or its timeline stops early.
CauseSeconds excess_of(const Run& run, const Run& base, double factor);

// The causes that make up at least 5% of `total` and point the same way, largest first. The part of
// compute that is `recording` does not count.
std::vector<Cause> main_causes(const CauseSeconds& excess, double recording, double total);

// Other causes may make up for a part of the findings. So their shares are not of `total`, but of all the
// causes that point its way.
std::vector<views::Block> findings_blocks(std::vector<Finding> findings, const CauseSeconds& excess,
                                          double recording, double total);

// Without the recorder's.
inline double cost_of(const Run& run, Cause cause) {
  return cause == Cause::compute ? computing_of(run) : run.causes.or_zero(cause);
}

// The part of the excess under compute that is the recorder's own cost.
inline double more_recording(const Run& run, const Run& base, double factor) {
  return recording_of(run) - recording_of(base) * factor;
}

// The rest of that `excess`, if that is worth a finding beside `total`, and is mostly computing and not a
// cause that only one run can tell. Both are positive.
std::optional<double> more_computing(const Run& run, const Run& base, double factor, double excess,
                                     double total);

// Why the two runs may not be the same job; empty if they look alike.
std::vector<std::string> mismatches(const Run& a, const Run& b, bool compare_arguments);

// A run's own caveats, each under the run's name.
void add_caveats(const Run& run, std::vector<std::string>& warnings);

// What both traces recorded of their set-up, and differs.
std::vector<Difference> differences_of(const Run& a, const Run& b);

// By host: its name, and its ranks in words.
std::vector<std::pair<std::string, std::string>> rank_map_of(const Run& run);

}  // namespace mpiwhy::compare
