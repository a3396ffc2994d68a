#pragma once

#include <string>
#include <vector>

#include "analyzer/timelines/exchange.hpp"

namespace mpiwhy::cli {

// The `report` command of both `mpiwhy` and `mpiwhy-mpi`. Every worker calls it; only the first prints.
void report(const std::string& program, const std::vector<std::string>& words, Exchange& exchange);

}  // namespace mpiwhy::cli
