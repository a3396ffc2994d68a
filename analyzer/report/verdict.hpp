#pragma once

#include "analyzer/report/report.hpp"

namespace mpiwhy {

// The largest loss and the largest place. It needs the rest of the report.
std::string verdict_of(const Report& report);

}  // namespace mpiwhy
