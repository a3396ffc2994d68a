#pragma once

#include "analyzer/placement/placement.hpp"

namespace mpiwhy::predict {

// Both throw InputError for a host whose name a launcher would read as something else.
std::string open_mpi_rankfile(const Run& run, const Placement& placement);
std::string slurm_hostfile(const Run& run, const Placement& placement);

}  // namespace mpiwhy::predict
