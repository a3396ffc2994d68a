#pragma once

// What another transport would save. A trace cannot show one that it did not use, so often only a bound is
// known.

#include "analyzer/model/fix.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy::advice {

// Of all ranks.
struct Volume {
  std::uint64_t messages = 0, collectives = 0, bytes = 0;
};
Volume volume_within_hosts(const Run& run);
Volume volume_between_hosts(const Run& run);

// `seconds` is what the volume costs now. `memory` is what the trace shows of shared memory, if anything.
Saving saved_by_shared_memory(const Run& run, double seconds, const Volume& volume,
                              const LinkFit& memory = {});
Saving saved_by_rdma(const Run& run, double seconds, double port_rate);

}  // namespace mpiwhy::advice
