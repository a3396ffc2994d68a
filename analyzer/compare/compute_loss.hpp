#pragma once

#include "analyzer/compare/scaling.hpp"

namespace mpiwhy::compare {

// Why `run` computed more than the base would have it: work that does not divide, or cores that slow down as
// a host fills. Only runs that differ in how full the hosts are can tell the two apart.
Finding explain_compute_loss(const Scaling& scaling, const ScaledRun& run);

}  // namespace mpiwhy::compare
