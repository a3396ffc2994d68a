#include "formats/tables/timings.hpp"

#include <fmt/format.h>

#include "formats/base/input_error.hpp"
#include "formats/tables/layouts.hpp"
#include "formats/tables/measures.hpp"
#include "formats/tables/rows.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::formats::tables {

Timings read_timings(const text::TextFile& file, const Choices& choices) {
  Grid grid = find_grid(file);
  keep_chosen_rows(file.name, grid, choices);
  const LayoutColumns layout = layout_columns(file.name, grid, choices);
  Timings timings{file.name};
  keep_runs(grid, layout, timings);
  drop_failed_runs(grid, timings);
  if (grid.rows.empty()) throw InputError(file.name, "no row gives the size of a finished run");
  refuse_extra_numbers(file.name, grid);
  const auto [role, columns] = measure_columns(file.name, grid, choices, layout);
  timings.is_rate = role == Role::rate;
  timings.measure = text::trimmed(grid.names[columns.front()], " #");
  if (timings.measure.empty()) timings.measure = timings.is_rate ? "rate" : "time";
  if (columns.size() > 1) timings.measure += fmt::format(" to {}", grid.names[columns.back()]);
  const std::vector<Layout> layouts = layouts_of(file.name, grid, layout);
  refuse_several_series(file.name, grid, layouts);
  warn_of_kinds(grid, timings);
  for (const std::size_t column : columns) {
    const Measures measures = read_measures(file.name, grid, column, role, choices);
    if (column == columns.front())
      timings.warnings.insert(timings.warnings.end(), measures.warnings.begin(), measures.warnings.end());
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      if (const auto& value = measures.values[i]) {
        timings.rows.push_back({layouts[i], *value});
      } else if (column == columns.front()) {
        warn(timings, grid.rows[i].line,
             fmt::format("this run has no result ('{}'), and is left out", grid.rows[i].field(column)));
      }
    }
  }
  if (timings.rows.empty())
    throw InputError(file.name, fmt::format("no row has a result in column '{}'", timings.measure));
  return timings;
}

}  // namespace mpiwhy::formats::tables
