#pragma once

#include "analyzer/model/finding.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Says from when to when the finding holds, unless that is the whole run.
void date(Finding& finding, const Run& run);

}  // namespace mpiwhy
