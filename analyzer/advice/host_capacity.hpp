#pragma once

// What the job's hosts have room for, and what the job would cost there.

#include "analyzer/model/run.hpp"

namespace mpiwhy {

// The cores that a launcher can give the job on a host. Under Slurm that is the allocation, not the step.
std::uint32_t cores_to_have(const Job& job, const Host& host);

// With their threads and their memory.
bool fits_on_one_host(const Run& run);

// The mean rank's seconds for this traffic, if it went through shared memory, or through an RDMA port.
double seconds_in_memory(const Run& run, const SizeClass& messages, std::uint64_t collectives,
                         std::uint64_t collective_bytes);
double seconds_over_rdma(const Run& run);

}  // namespace mpiwhy
