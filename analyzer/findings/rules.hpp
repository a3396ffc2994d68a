#pragma once

// One rule per cause, from a run's evidence to a finding. The caller fills in the cause and its seconds.

#include "analyzer/findings/dialect.hpp"
#include "analyzer/findings/phrases.hpp"

namespace mpiwhy::rules {

Finding startup(const Run& run);
Finding shutdown(const Run& run);
Finding cpu_contention(const Run& run);
Finding blocked(const Run& run);
Finding mpi_io(const Run& run);
Finding network(const Run& run);
Finding local_communication(const Run& run);
Finding serialization(const Run& run);
Finding imbalance(const Run& run);

// For a cause that a trace without scheduler samples cannot tell from sleeping or from waiting for a CPU.
inline constexpr std::string_view record_to_settle =
    "This trace cannot tell computing from sleeping or waiting for a CPU; record the job with `mpiwhy "
    "record` "
    "to find out.";

}  // namespace mpiwhy::rules
