#pragma once

// From what the rules conclude to what answers give.

#include "analyzer/model/finding.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy {

struct Loss;

// The largest reason gets the six lines. Each other that would be a finding by itself is in the details.
Finding finding_of(const Run& run, const Loss& loss);

// A hang, and then the others in the order of `losses_of`.
std::vector<Finding> findings_of(const Run& run);

}  // namespace mpiwhy
