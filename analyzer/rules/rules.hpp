#pragma once

// One rule per cause, from a run's evidence to its reasons. The caller shares the cause's seconds among them.

#include "analyzer/advice/remedies.hpp"
#include "analyzer/rules/losses.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::rules {

// At most one for each reason. The first wins a tie.
using Explanations = std::vector<Explanation>;

Explanations startup(const Run& run);
Explanations shutdown(const Run& run);
Explanations cpu_contention(const Run& run);
Explanations blocked(const Run& run);
Explanations mpi_io(const Run& run);
Explanations network(const Run& run);
Explanations local_communication(const Run& run);
Explanations untraced(const Run& run);
Explanations serialization(const Run& run);
Explanations imbalance(const Run& run);

// Here `lost` is in earnest: the seconds of the cause that the reason explains. They need not add up to it.
Explanations compute(const Run& run);
Explanations kernel_everywhere(const Run& run);
Explanations kernel_on_busiest_rank(const Run& run);  // of the imbalance
Explanations unused_cores(const Run& run);

// Its evidence and advice.
Explanation slow_collective(const Run& run, const SlowCollective& slow);
Explanation launcher(const Run& run);
// Those that share a physical core while another of their host has no rank.
std::vector<Rank> ranks_on_hyper_threads(const Run& run);
Explanation hyper_threads(const Run& run, const std::vector<Rank>& ranks);

}  // namespace mpiwhy::rules
