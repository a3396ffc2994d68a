#pragma once

// From a run's causes to those that are worth a finding, each with its reasons.

#include "analyzer/model/explanation.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Every MPI needs some tenths of a second to start and to end. That is no fault, however short the job.
inline bool is_brief_start_or_end(Cause cause, double seconds) {
  return (cause == Cause::startup || cause == Cause::shutdown) && seconds < 1;
}

// Largest first, and those with assumed seconds last. A hang is not among them.
std::vector<Loss> losses_of(const Run& run);

// Why `run` lost `seconds` more to the cause than `factor` times what `base` did. Nothing for a cause that
// the trace cannot tell from waiting. `in_launcher` of those seconds lie before the runs' wall times.
// For computing, see extra_computing.hpp.
std::optional<Loss> extra_loss(const Run& run, const Run& base, double factor, Cause cause, double seconds,
                               double in_launcher = 0);

// By the cause's rules, in their order.
Explanations explanations_of(const Run& run, Cause cause);

// Those of a run, each less `factor` times its seconds in `base`: a reason that both runs have explains only
// as much as it grew.
Explanations grown_explanations(Explanations found, const Run& base, double factor, Cause cause);

// Sorts the explanations, and scales them to `seconds`.
Loss loss_of(Cause cause, double seconds, Explanations explanations);

}  // namespace mpiwhy
