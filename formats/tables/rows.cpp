#include "formats/tables/rows.hpp"

#include <functional>
#include <set>

namespace mpiwhy::formats::tables {
namespace {

std::string_view failure_in(const Grid& grid, const Record& row) {
  for (const std::string& field : row.fields) {
    // Also "CANCELLED by 1001" and "3600 (timeout)".
    const std::string state = text::lower_case(field.substr(field.find('(') + 1));
    if (text::is_among(state, "running pending") ||
        text::is_among(state.substr(0, state.find_first_of(" +),;")),
                       "failed timeout cancelled node_fail out_of_memory out_of_me crashed killed aborted "
                       "preempted oom"))
      return field;
  }
  const std::size_t exit = grid.column("exitcode");
  return exit < grid.names.size() && row.field(exit).find_first_not_of("0:") != std::string::npos
             ? row.field(exit)
             : "";
}

// "ocean" of "ocean-2x32".
std::string stem_of(std::string_view name) {
  return text::lower_case(text::trimmed(name.substr(0, name.find_first_of("0123456789")), "-_.+ "));
}

}  // namespace

void keep_chosen_rows(Grid& grid) {
  // A spreadsheet saves a merged cell in its first row only.
  for (std::size_t i = 1; i < grid.rows.size() && !has_role(grid.names[0]); ++i) {
    if (grid.rows[i].field(0).empty() && grid.rows[i].is_data())
      grid.rows[i].fields[0] = grid.rows[i - 1].field(0);
  }
  for (const auto& [name, value] : grid.choices.where) {
    const std::size_t column = column_called(grid, name);
    const std::string wanted = text::lower_case(value);
    std::erase_if(grid.rows, [&, by_stem = column == grid.column("jobname")](const Record& row) {
      return text::lower_case(row.field(column)) != wanted &&
             !(by_stem && stem_of(row.field(column)) == wanted);
    });
    if (grid.rows.empty())
      throw InputError(grid.file, fmt::format("no row has '{}' in column '{}'", value, name));
  }
}

void join_job_steps(Grid& grid) {
  const auto id = grid.column("jobid jobidraw"), tasks = grid.column("ntasks"),
             program = grid.column("jobname");
  if (id == grid.names.size()) return;
  const auto job_of = [&](const Record& row) {
    return std::string(row.field(id).substr(0, row.field(id).find('.')));
  };
  const auto is_job = [&](const Record& row) {
    return starts_with_number(row.field(id)) && !text::contains(row.field(id), ".");
  };
  // mpirun's own step has a task for each node, not for each rank.
  const auto is_launch = [&](const Record& row) {
    return !is_job(row) && text::to_number(row.field(id).substr(row.field(id).find('.') + 1)) &&
           !text::is_among(text::trimmed(row.field(program), "+"),
                           "orted prted hydra_pmi hydra_bst hydra_pmi_proxy hydra_bstrap_proxy pmi_proxy");
  };
  if (std::ranges::count_if(grid.rows, is_job) < 2) {
    if (std::ranges::any_of(grid.rows, is_launch)) std::erase_if(grid.rows, std::not_fn(is_launch));
    return;
  }
  std::map<std::string, std::uint32_t> ranks;
  for (const Record& row : grid.rows) {
    if (is_job(row) || is_launch(row))
      ranks[job_of(row)] = std::max(ranks[job_of(row)], count_in(row.field(tasks)).value_or(0));
  }
  std::erase_if(grid.rows, std::not_fn(is_job));
  if (tasks == grid.names.size()) return;
  const bool all_have_tasks = std::ranges::all_of(
      grid.rows, [&](const Record& row) { return ranks[job_of(row)] > 0 || !failure_in(grid, row).empty(); });
  for (Record& row : grid.rows) {
    row.fields.resize(std::max(row.fields.size(), grid.names.size()));
    row.fields[tasks] = all_have_tasks && ranks[job_of(row)] > 0 ? std::to_string(ranks[job_of(row)]) : "";
  }
}

void keep_runs(Grid& grid, const LayoutColumns& columns) {
  const std::size_t width = grid.names.size();
  std::vector<Record> runs;
  for (Record& row : grid.rows) {
    if (grid.separator == ',' && row.fields.size() > width) join_times(row.fields);
    const auto has_size = [&](const auto& entry) { return starts_with_number(row.field(entry.second)); };
    const auto has_count = [&](const auto& entry) { return count_in(row.field(entry.second)).has_value(); };
    if (std::ranges::any_of(columns, has_size) &&
        (row.is_data() || std::ranges::all_of(columns, has_count))) {
      // Lined up with spaces, a note in the last column is several words.
      const std::string_view extra =
          grid.separator == ' ' && !starts_with_number(row.field(width - 1)) ? "" : row.field(width);
      if (starts_with_number(extra) && (grid.separator == ',' || grid.separator == ' '))
        grid.refuse(row.line, "this row has more numbers than the header has names ({}); {}", width,
                    grid.separator == ',' ? "a number with a comma in it needs quotes"
                                          : "separate the columns with commas");
      if (!extra.empty()) grid.warn(row.line, "'{:.60}' is in no column, and was not read", extra);
      // A job that failed has a time too, but not that of the whole work.
      if (failure_in(grid, row).empty())
        runs.push_back(row);
      else
        grid.warn(row.line, "this run is marked '{}', and is left out", failure_in(grid, row));
    } else if (row.numbers() > 0) {
      grid.warn(row.line, "this row gives no size, and is left out");
    } else if (row.fields == grid.names) {
      grid.warn(row.line, "the header comes again; the rows below are taken as more runs of the same job");
    } else if (row.fields.size() <= width + 1 && row.line > grid.rows[0].line &&
               std::ranges::count_if(row.fields, has_role) >= 2 && grid.separator != ' ') {
      grid.refuse(row.line, "a second table with other columns starts here; keep each in a file of its own");
    }
  }
  grid.rows = std::move(runs);
}

void refuse_several_series(Grid& grid, const std::vector<Layout>& layouts) {
  const std::size_t distinct = std::set(layouts.begin(), layouts.end()).size();
  for (std::size_t column = 0; column < grid.names.size(); ++column) {
    const bool names_jobs = column == grid.column("jobname"), is_work = counts_work(grid.names[column]);
    const Meaning meaning = grid.meaning(column);
    if (!names_jobs && ((meaning.role == Role::steps && meaning.certainty > 0) || is_measure(meaning.role) ||
                        labels_repeats(grid.names[column])))
      continue;
    const bool is_chosen = std::ranges::any_of(
        grid.choices.where, [&](const auto& one) { return column_called(grid, one.first) == column; });
    std::map<std::string, std::set<Layout>> series, by_stem;
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      series[std::string(grid.rows[i].field(column))].insert(layouts[i]);
      if (names_jobs) by_stem[stem_of(grid.rows[i].field(column))].insert(layouts[i]);
    }
    const auto recurs = [](const auto& one) { return one.second.size() > 1; };
    const bool has_other_jobs = by_stem.size() > 1 && std::ranges::any_of(by_stem, recurs);
    if (has_other_jobs) series = by_stem;
    if (series.size() < 2 || is_chosen || (series.contains("") && !names_jobs)) continue;
    std::size_t runs = 0;
    for (const auto& [value, members] : series) runs += members.size();
    // Other numbers may be results, which differ from run to run.
    const bool is_kind =
        names_jobs || is_work || is_layout(meaning.role) || !starts_with_number(series.begin()->first);
    const std::string told = fmt::format("the rows are {} series, told apart by '{}' ('{}', '{}'{})",
                                         series.size(), grid.names[column], series.begin()->first,
                                         std::next(series.begin())->first, series.size() > 2 ? ", ..." : "");
    if (has_other_jobs || (runs > distinct && (is_kind || runs >= 2 * series.size())))
      grid.refuse(grid.header_line, "{}; choose one with --where {}=VALUE", told, column + 1);
    if (meaning.role == Role::none &&
        (is_work ? !grid.choices.is_weak_scaling : is_kind && runs > series.size()))
      grid.warn(grid.header_line, "{}, but are taken as one job; see --where {}=VALUE", told, column + 1);
  }
}

}  // namespace mpiwhy::formats::tables
