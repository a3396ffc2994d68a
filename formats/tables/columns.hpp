#pragma once

// Which column plays which role, and what it holds. In doubt these refuse, and name the flag that chooses.

#include "formats/tables/grid.hpp"

namespace mpiwhy::formats::tables {

using LayoutColumns = std::map<Role, std::size_t>;
using Values = std::vector<std::optional<double>>;  // per row; empty for a run without a result

std::size_t column_called(const Grid& grid, const std::string& name_or_number);
// Whether rows that agree in the columns `keys` also agree in `column`.
bool follows_from(const Grid& grid, const std::vector<std::size_t>& keys, std::size_t column);
LayoutColumns layout_columns(const Grid& grid);
// A time or a rate; in several columns if repeats stand side by side.
std::pair<Role, std::vector<std::size_t>> measure_columns(const Grid& grid, const LayoutColumns& layout);

// Ranks, hosts, threads and cores, from whichever of them the table gives.
std::vector<Layout> layouts_of(const Grid& grid, const LayoutColumns& columns);

// With the decimal mark and the unit that the whole column shows.
Values read_measures(const Grid& grid, std::size_t column, Role role);
void warn_of_guesses(Grid& grid, std::size_t column, Role role);

}  // namespace mpiwhy::formats::tables
