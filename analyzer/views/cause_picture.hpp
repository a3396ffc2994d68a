#pragma once

#include "analyzer/views/document.hpp"

namespace mpiwhy::views {

// One stacked bar per run; a single bar with gains in it becomes one bar per cause.
Picture picture_of(const CauseBars& chart);

}  // namespace mpiwhy::views
