#pragma once

// One column's times or rates, read with the decimal mark and the unit that the whole column shows.

#include <optional>
#include <vector>

#include "formats/tables/grid.hpp"
#include "formats/tables/timings.hpp"

namespace mpiwhy::formats::tables {

struct Measures {
  std::vector<std::optional<double>> values;  // per row; empty for a run without a result
  std::vector<std::string> warnings;
};

Measures read_measures(const std::string& file, const Grid& grid, std::size_t column, Role role,
                       const Choices& choices);

}  // namespace mpiwhy::formats::tables
