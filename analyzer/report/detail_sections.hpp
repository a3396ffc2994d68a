#pragma once

#include "analyzer/report/report.hpp"

namespace mpiwhy {

// A page stays small at any size; JSON has every row.
inline constexpr std::size_t most_rows = 500;

// The tables that a page always has, and the text with --all.
views::Sections detail_sections(const Report& report);

}  // namespace mpiwhy
