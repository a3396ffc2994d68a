#pragma once

// The report's sections before its details, with as much in each as is asked for.

#include "analyzer/model/lines.hpp"
#include "analyzer/report/report.hpp"

namespace mpiwhy {

// How many of each, the most important first.
struct Amounts {
  static constexpr std::size_t all = std::numeric_limits<std::size_t>::max();

  std::size_t stopped_rows = all, places = all, findings = all, causes = all;
  std::size_t figures = all;             // beside the job, its wall time, MPI_Init and the ratio
  std::size_t hints = all;               // on the largest place, and on `mpiwhy tune`
  std::size_t width = lines::any_width;  // that a line of users' names must fit
};

// In the order verdict, stopped job, places, findings, figures.
views::Document leading_document(const Report& report, const Amounts& amounts);

// Those that `Amounts::figures` chooses from.
views::Facts further_figures(const Report& report);

}  // namespace mpiwhy
