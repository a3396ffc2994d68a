#include "formats/tables/timings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>

#include "formats/base/input_error.hpp"
#include "formats/tables/cells.hpp"
#include "formats/tables/measures.hpp"
#include "formats/tables/names.hpp"
#include "formats/tables/roles.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::formats::tables {
namespace {

using LayoutColumns = std::map<Role, std::size_t>;

constexpr std::size_t most_row_warnings = 20;

void warn(Timings& timings, std::size_t line, const std::string& text) {
  if (timings.warnings.size() < most_row_warnings)
    timings.warnings.push_back(fmt::format("{}:{}: {}", timings.name, line, text));
}

// Drops rules, notes, totals and repeats of the header.
void keep_runs(Grid& grid, const LayoutColumns& columns, Timings& timings) {
  const std::size_t first_line = grid.rows.front().line;
  std::erase_if(grid.rows, [&](const Record& row) {
    const auto has_size = [&](const auto& entry) { return starts_with_number(row.field(entry.second)); };
    if (std::ranges::any_of(columns, has_size) && (row.fields.size() > 1 || count_in(row.field(0))))
      return false;
    const auto count_fields = [&](auto test) { return std::ranges::count_if(row.fields, test); };
    if (count_fields([](const std::string& field) { return starts_with_number(field); }) > 0) {
      warn(timings, row.line, "this row gives no size, and is left out");
    } else if (row.fields == grid.names) {
      warn(timings, row.line,
           "the header comes again here; the rows below it are taken as more runs of the same job");
    } else if (row.fields.size() <= grid.names.size() + 1 && row.line > first_line &&
               count_fields([](const std::string& field) { return meaning_of(field).role != Role::none; }) >=
                   2 &&
               grid.separator != ' ') {
      throw InputError(timings.name, row.line,
                       "a second table with other columns starts here; keep each in a file of its own");
    }
    return true;
  });
}

// A job that failed has a time too, but not that of the whole work.
void drop_failed_runs(Grid& grid, Timings& timings) {
  std::erase_if(grid.rows, [&](const Record& row) {
    const auto failure = std::ranges::find_if(row.fields, [](const std::string& field) {
      return text::is_among(text::lower_case(field),
                            "failed timeout cancelled cancelled+ node_fail out_of_memory crashed");
    });
    if (failure != row.fields.end())
      warn(timings, row.line, fmt::format("this run is marked '{}', and is left out", *failure));
    return failure != row.fields.end();
  });
}

// Beside the ranks, a count of cores may just be the allocation. It counts threads if it varies for the same
// ranks.
bool cores_count_threads(const Grid& grid, const LayoutColumns& columns) {
  if (!columns.contains(Role::ranks) || !columns.contains(Role::cores) || columns.contains(Role::threads))
    return false;
  std::map<std::pair<std::string_view, std::string_view>, std::string_view> cores;
  return std::ranges::any_of(grid.rows, [&](const Record& row) {
    const std::string_view nodes = columns.contains(Role::nodes) ? row.field(columns.at(Role::nodes)) : "";
    const std::string_view given = row.field(columns.at(Role::cores));
    return cores.emplace(std::pair(nodes, row.field(columns.at(Role::ranks))), given).first->second != given;
  });
}

void refuse_extra_numbers(const std::string& file, const Grid& grid) {
  if (grid.separator != ',' && grid.separator != ' ') return;
  for (const Record& row : grid.rows) {
    const auto extra = row.field(grid.names.size());
    if (!text::to_number(extra) ||
        (grid.separator == ' ' && !starts_with_number(row.field(grid.names.size() - 1))))
      continue;
    throw InputError(
        file, row.line,
        fmt::format("this row has more numbers than the header has names ({}); {}", grid.names.size(),
                    grid.separator == ',' ? "a number with a comma in it needs quotes"
                                          : "separate the columns with commas"));
  }
}

Layout layout_of(const std::string& file, const Grid& grid, const Record& row, const LayoutColumns& columns,
                 bool threads_by_cores) {
  std::map<Role, std::uint64_t> given;
  for (const auto& [role, column] : columns) {
    const auto count = count_in(row.field(column));
    if (!count) {
      throw InputError(file, row.line,
                       fmt::format("'{}' in column {} ('{}') is not a whole number from 1", row.field(column),
                                   column + 1, grid.names[column]));
    }
    given[role] = *count;
  }
  if (threads_by_cores)
    given[Role::threads] = std::max<std::uint64_t>(given[Role::cores] / given[Role::ranks], 1);
  // 0 stands for a count that the table does not give.
  const std::uint64_t threads = std::max<std::uint64_t>(given[Role::threads], 1);
  const auto per_thread = [&](std::uint64_t cores) {
    return cores == 0 ? 0 : std::max<std::uint64_t>(cores / threads, 1);
  };
  const std::uint64_t per_node = given[Role::ranks_per_node] != 0 ? given[Role::ranks_per_node]
                                                                  : per_thread(given[Role::cores_per_node]);
  std::uint64_t hosts = given[Role::nodes], ranks = given[Role::ranks], cores = given[Role::cores];
  if (ranks == 0 && given[Role::ranks_per_node] != 0) ranks = hosts * per_node;
  if (ranks == 0) ranks = cores != 0 ? per_thread(cores) : hosts * per_node;
  if (ranks == 0 && hosts == 0)
    ranks = std::max<std::uint64_t>(per_node, 1);
  else if (hosts == 0 && per_node != 0)
    hosts = (ranks + per_node - 1) / per_node;
  const auto known = [&](double count) {
    if (count > std::numeric_limits<std::int32_t>::max())
      throw InputError(file, row.line, "this run has more than 2^31 cores");
    return count == 0 ? std::nullopt : std::optional(static_cast<std::uint32_t>(count));
  };

  return {known(ranks), known(hosts), known(given[Role::threads]),
          known(static_cast<double>(ranks) * static_cast<double>(threads))};
}

// Rows of one layout are repeats, unless another column sorts them into series, such as "old" and "new".
void refuse_several_series(const std::string& file, const Grid& grid, const std::vector<Layout>& layouts) {
  const std::size_t distinct = std::set(layouts.begin(), layouts.end()).size();
  for (std::size_t column = 0; column < grid.names.size() && distinct < layouts.size(); ++column) {
    const Role role = meaning_of(grid.names[column]).role;
    if (is_measure(role) || labels_repeats(grid.names[column])) continue;
    std::map<std::string_view, std::set<Layout>> series;
    for (std::size_t i = 0; i < layouts.size(); ++i) series[grid.rows[i].field(column)].insert(layouts[i]);
    std::size_t runs = 0;
    for (const auto& [value, members] : series) runs += members.size();
    if (runs == distinct || runs < 2 * series.size() || series.contains("")) continue;
    const std::string_view first = series.begin()->first;
    throw InputError(
        file, grid.header_line,
        fmt::format(
            "the rows are {} series, told apart by '{}' ('{}', '{}'{}); choose one with --where {}=VALUE",
            series.size(), grid.names[column], first, std::next(series.begin())->first,
            series.size() > 2 ? ", ..." : "", column + 1));
  }
}

void keep_chosen_rows(const std::string& file, Grid& grid, const Choices& choices) {
  for (const auto& [name, value] : choices.where) {
    const std::size_t column = column_called(file, grid, name);
    const std::string wanted = text::lower_case(value);
    std::erase_if(grid.rows,
                  [&](const Record& row) { return text::lower_case(row.field(column)) != wanted; });
    if (grid.rows.empty()) throw InputError(file, fmt::format("no row has '{}' in column '{}'", value, name));
  }
}

}  // namespace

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
  std::vector<Layout> layouts;
  layouts.reserve(grid.rows.size());
  const bool threads_by_cores = cores_count_threads(grid, layout);
  for (const Record& row : grid.rows)
    layouts.push_back(layout_of(file.name, grid, row, layout, threads_by_cores));
  refuse_several_series(file.name, grid, layouts);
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
