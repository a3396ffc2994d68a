#pragma once

// One rule per cause, from a run's evidence to its reasons. The caller shares the cause's seconds among them.

#include "analyzer/findings/advice.hpp"
#include "analyzer/findings/findings.hpp"
#include "analyzer/findings/phrases.hpp"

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
Explanations serialization(const Run& run);
Explanations imbalance(const Run& run);

}  // namespace mpiwhy::rules
