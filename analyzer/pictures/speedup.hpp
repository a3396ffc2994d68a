#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/views/document.hpp"

namespace mpiwhy::pictures {

struct ScaledRun {
  std::string name;
  double size = 0;
  std::optional<std::uint32_t> hosts;
  double efficiency = 0;
};

// Speedup against the ideal; for weak scaling, efficiency. `unit` is what the sizes count.
views::Section speedup_section(std::vector<ScaledRun> runs, double base_size, const std::string& unit,
                               bool weak);

}  // namespace mpiwhy::pictures
