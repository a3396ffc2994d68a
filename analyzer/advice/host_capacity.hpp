#pragma once

// The cores and memory that the job can have on its hosts.

#include "analyzer/model/run.hpp"

namespace mpiwhy::advice {

// The cores that a launcher can give the job on a host. Under Slurm that is the allocation, not the step.
std::uint32_t cores_to_have(const Job& job, const Host& host);

// With their threads and their memory. GPUs would stay behind.
bool fits_on_one_host(const Run& run);

}  // namespace mpiwhy::advice
