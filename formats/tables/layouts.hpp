#pragma once

// Ranks, hosts, threads and cores, from whichever of them a table gives.

#include "formats/tables/roles.hpp"

namespace mpiwhy::formats::tables {

std::vector<Layout> layouts_of(const std::string& file, const Grid& grid, const LayoutColumns& columns);

}  // namespace mpiwhy::formats::tables
