#pragma once

// Other ways to write a table, each turned into a header above rows, or into nothing if it does not apply.

#include "formats/tables/grid.hpp"

namespace mpiwhy::formats::tables {

// Columns as wide as the dashes below their names, as sacct prints them. Cells may be blank.
std::vector<Record> cut_at_rule(const std::vector<Record>& records);
// Each number beside its name: "np 2  time 300 s", "nodes=2" or "4 ranks: 12.5 s", on one line or several.
std::vector<Record> from_labels(std::string text);
// Across the page: "cores,1,2,4" above "time,40,21,11".
std::vector<Record> transposed(const std::vector<Record>& records);

// Sizes as headings, "mesh,1 rank,2 ranks", become a column, and the results another. False if they are not.
bool stack_sizes(Grid& grid);

}  // namespace mpiwhy::formats::tables
