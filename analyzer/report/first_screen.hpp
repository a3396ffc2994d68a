#pragma once

#include "analyzer/report/report.hpp"

namespace mpiwhy {

// As much of the report as a terminal of this size holds, with its warnings. Whatever the size, it has the
// verdict, the first place and finding, MPI_Init and the ratio.
views::Screen first_screen(const Report& report, std::size_t width, std::size_t height);

}  // namespace mpiwhy
