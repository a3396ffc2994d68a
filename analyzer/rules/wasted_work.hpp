#pragma once

// Sums of the samples that a bad build or a reference library wastes.

#include "analyzer/model/run.hpp"

namespace mpiwhy::rules {

inline constexpr std::array build_wastes = {Waste::unoptimized, Waste::coverage, Waste::profiling,
                                            Waste::sanitizer};
Time lost_to_build(const RankFigures& rank);

// A tuned BLAS is many times faster on whole matrices. Of its other routines and of LAPACK's own, some are no
// faster at all. So those count only where they are most of the time.
Waste reference_waste_of(const Run& run);

// The program or library that has most of it; for an instrumentation's own routines, the one that calls them.
std::string file_with(const Run& run, Waste waste);

}  // namespace mpiwhy::rules
