#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/values/cause.hpp"

namespace mpiwhy {

// A table of rates shows that a cause is there, but not its seconds. JSON has null for this.
inline constexpr double unknown_seconds = std::numeric_limits<double>::quiet_NaN();

struct Finding {
  Cause cause{};
  std::optional<std::string> reason;  // empty where the evidence does not settle it
  double seconds = 0;
  std::vector<std::uint32_t> ranks;
  std::string evidence;
  std::string advice;
  bool inferred = false;  // from timings alone, not measured in a trace
};

}  // namespace mpiwhy
