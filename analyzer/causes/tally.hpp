#pragma once

#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

// Adds up a rank's computing, waiting and transfers, once its calls are split.
void tally(Timeline& timeline, SiteTable& sites);

}  // namespace mpiwhy
