#pragma once

#include "analyzer/model/excerpt.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy {

// One for each of the run's findings, in their order.
std::vector<Focus> foci_of(const Run& run);

}  // namespace mpiwhy
