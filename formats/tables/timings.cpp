#include "formats/tables/rows.hpp"

#include <cmath>

namespace mpiwhy::formats::tables {
namespace {

double size_of(const Layout& layout) { return layout.cores.value_or(layout.hosts.value_or(1)); }

// Of "200x100x100" too.
double product_in(std::string_view cell) {
  double product = 1;
  for (const std::string_view side : text::split(cell, "x*()"))
    product *= count_in(text::trimmed(side)).value_or(0);
  return product;
}

// Empty unless the table says that the work grows with the job.
std::string sign_of_weak_scaling(const Grid& grid, const std::vector<Layout>& layouts) {
  constexpr double same_share = 1.15;
  const std::string title = grid.title + text::lower_case(fmt::to_string(fmt::join(grid.names, " ")));
  if (text::contains(title, "weak") && !text::contains(title, "strong")) return "its title says so";
  const auto [smallest, largest] = std::ranges::minmax(layouts, {}, size_of);
  for (std::size_t column = 0; column < grid.names.size(); ++column) {
    if (!counts_work(grid.names[column]) || size_of(largest) < 2 * size_of(smallest)) continue;
    std::vector<double> shares;
    for (std::size_t i = 0; i < layouts.size(); ++i)
      shares.push_back(product_in(grid.rows[i].field(column)) / size_of(layouts[i]));
    const auto [least, most] = std::ranges::minmax(shares);
    if (least > 1 && most < same_share * least)
      return fmt::format("'{}' grows with the job", grid.names[column]);
  }
  return "";
}

// Each run's, if the runs made unequal numbers of steps; or else none.
Values unequal_steps(Grid& grid) {
  const Choices& choices = grid.choices;
  const bool is_chosen = choices.columns.contains(Role::steps);
  for (std::size_t i = 0; i < grid.names.size(); ++i) {
    const bool is_sure = is_chosen || grid.meaning(i).certainty > 0;
    const bool counts = is_sure ? choices.is_weak_scaling != false : !choices.is_weak_scaling;
    if (is_chosen ? i != column_called(grid, choices.columns.at(Role::steps))
                  : !counts || grid.meaning(i).role != Role::steps)
      continue;
    Values steps;
    for (const Record& row : grid.rows) steps.emplace_back(count_in(row.field(i)));
    if (std::ranges::count(steps, std::optional<double>()) > 0)
      steps = read_measures(grid, i, Role::steps);  // "2k"
    if (std::ranges::count(steps, steps[0]) == std::ssize(steps)) continue;
    if (!is_sure)
      grid.refuse(grid.header_line,
                  "the runs differ in '{}'. To compare the time for each, say --steps-column {}; if a solver "
                  "needed them for the same work, say --strong or --weak",
                  grid.names[i], i + 1);
    grid.warn(grid.header_line, "the runs differ in '{}', so times per step are compared", grid.names[i]);
    return steps;
  }
  return {};
}

}  // namespace

Timings read_timings(const text::TextFile& file, const Choices& choices) {
  Grid grid = find_grid(file, choices);
  join_job_steps(grid);
  keep_chosen_rows(grid);
  const LayoutColumns layout = layout_columns(grid);
  keep_runs(grid, layout);
  if (grid.rows.empty()) throw InputError(file.name, "no row gives the size of a finished run");
  const std::vector<Layout> layouts = layouts_of(grid, layout);
  const std::string weakness = choices.is_weak_scaling ? "" : sign_of_weak_scaling(grid, layouts);
  if (!weakness.empty()) grid.choices.is_weak_scaling = true;
  const auto [role, columns] = measure_columns(grid, layout);
  refuse_several_series(grid, layouts);
  const bool is_per_step =
      grid.meaning(columns[0]).is_quotient || text::contains(grid.rows[0].field(columns[0]), "/s");
  const Values steps = role == Role::time && !is_per_step ? unequal_steps(grid) : Values();
  Timings timings{file.name, std::string(text::trimmed(grid.names[columns.front()], " #")),
                  role == Role::rate};
  if (timings.measure.empty()) timings.measure = timings.is_rate ? "rate" : "time";
  if (columns.size() > 1) timings.measure += fmt::format(" to {}", grid.names[columns.back()]);
  if (!steps.empty()) timings.measure += " per step";
  for (const std::size_t column : columns) {
    const Values values = read_measures(grid, column, role);
    warn_of_guesses(grid, column, role);
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      if (const auto value = values[i], count = steps.empty() ? 1 : steps[i]; value && count)
        timings.rows.push_back({layouts[i], *value / *count});
      else if (column == columns.front() || !grid.rows[i].field(column).empty())
        grid.warn(grid.rows[i].line, "this run has no {} ('{:.60}'), and is left out",
                  value ? "count of steps" : "result", grid.rows[i].field(column));
    }
  }
  if (timings.rows.empty())
    throw InputError(file.name, fmt::format("no row has a result in column '{}'", timings.measure));
  const auto [small, large] =
      std::ranges::minmax(timings.rows, {}, [](const Timing& row) { return size_of(row.layout); });
  const double gain = timings.is_rate ? large.value / small.value : small.value / large.value;
  const auto [size_role, sizes] = *layout.begin();
  if (!choices.columns.contains(size_role) && grid.meaning(sizes).certainty < 0 &&
      (gain < 1 || timings.is_rate))
    grid.refuse(grid.header_line, "'{0}' may be the problem's size; if not, say --ranks-column {0}",
                grid.names[sizes]);
  // A rate over all ranks grows with the job, and is judged as in strong scaling.
  timings.is_weak = !weakness.empty() &&
                    !(timings.is_rate && gain > std::sqrt(size_of(large.layout) / size_of(small.layout)));
  timings.warnings = std::move(grid.warnings);
  if (timings.is_weak)
    timings.warnings.push_back(
        fmt::format("{}: taken as weak scaling, since {}; --strong overrules that", file.name, weakness));
  return timings;
}

}  // namespace mpiwhy::formats::tables
