#include <array>

#include "formats/tables/columns.hpp"

namespace mpiwhy::formats::tables {
namespace {

constexpr std::size_t most_columns_listed = 30;
// Figures within this ratio of one another count as the same.
constexpr double nearly_equal = 1.1;

[[noreturn]] void refuse(const Grid& grid, std::string_view cause, const auto&... values) {
  std::string listing;
  for (std::size_t i = 0; i < std::min(grid.names.size(), most_columns_listed); ++i) {
    const std::string_view name =
        grid.header_line == 0 ? grid.rows.front().field(i) : std::string_view(grid.names[i]);
    if (!name.empty())
      listing += fmt::format("{}{} '{}'", listing.empty() ? "" : ", ", i + 1, name.substr(0, 60));
  }
  grid.refuse(grid.header_line == 0 ? grid.rows.front().line : grid.header_line, "{}. {} {}",
              fmt::format(fmt::runtime(cause), values...),
              grid.header_line == 0 ? "There is no header; the columns start with" : "The columns are",
              listing);
}

struct Candidates {
  std::vector<std::size_t> columns;
  int certainty = -100;
};

// The columns whose names most surely have the role.
Candidates candidates_for(Role role, const Grid& grid, const std::vector<std::size_t>& taken) {
  Candidates best;
  for (std::size_t i = 0; i < grid.names.size(); ++i) {
    const Meaning meaning = grid.meaning(i);
    if (meaning.role != role || meaning.certainty < best.certainty || std::ranges::count(taken, i) > 0 ||
        std::ranges::none_of(grid.rows, [&](const Record& row) { return starts_with_number(row.field(i)); }))
      continue;
    if (meaning.certainty > best.certainty) best = {{}, meaning.certainty};
    best.columns.push_back(i);
  }
  return best;
}

[[noreturn]] void refuse_rivals(const Grid& grid, Role role, const std::vector<std::size_t>& columns) {
  // In the order of the roles.
  constexpr std::array flags = {"",         "nodes",   "ranks", "per-node", "ranks",
                                "per-node", "threads", "steps", "time",     "rate"};
  refuse(grid, "'{}' and '{}' seem to hold the same kind of figure; choose one with --{}-column NAME",
         grid.names[columns[0]], grid.names[columns[1]], flags.at(static_cast<std::size_t>(role)));
}

// The greatest over the least of `figure`, in the rows that have both values.
double spread_of(const Values& a, const Values& b, const auto& figure) {
  std::vector<double> figures;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (const auto& x = a[i], &y = b[i]; x && y) figures.push_back(figure(*x, *y));
  }
  return figures.empty() ? 1 : std::ranges::max(figures) / std::ranges::min(figures);
}

// Columns that give the same speedups, such as seconds and minutes, need no choice.
bool are_in_proportion(const Grid& grid, Role role, const std::vector<std::size_t>& columns) {
  const auto first = read_measures(grid, columns.front(), role);
  return std::all_of(columns.begin() + 1, columns.end(), [&](std::size_t column) {
    return spread_of(first, read_measures(grid, column, role), std::divides()) < 1.01 &&
           (role == Role::rate || grid.meaning(column).unit_seconds != grid.meaning(columns[0]).unit_seconds);
  });
}

// A time that hardly varies is the length of a fixed run, and the rate is the result.
Role time_or_rate(const Grid& grid, std::size_t time, std::size_t rate) {
  const Values times = read_measures(grid, time, Role::time), rates = read_measures(grid, rate, Role::rate);
  const auto first = [](double value, double) { return value; };
  const double of_times = spread_of(times, rates, first), of_rates = spread_of(rates, times, first);
  if (grid.choices.is_weak_scaling.value_or(false) || of_rates == 1) return Role::time;
  if (of_times < nearly_equal && of_rates > of_times * of_times) return Role::rate;
  // "hours/ns" is no run's time, so "ns/day" serves better.
  if (spread_of(times, rates, std::multiplies()) < nearly_equal)
    return text::contains(grid.names[time], "/ns") ? Role::rate : Role::time;
  refuse(grid, "'{}' and '{}' give different speedups; choose with --time-column {} or --rate-column {}",
         grid.names[time], grid.names[rate], time + 1, rate + 1);
}

// Where no name tells, the cells may: "8.5 sec", "1:02:03" or "98 ns/day".
std::vector<std::size_t> columns_by_unit(Role role, const Grid& grid, const std::vector<std::size_t>& taken) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < grid.names.size(); ++i) {
    const auto has_unit = [&](const Record& row) {
      const Reading reading = reading_in(row.field(i), '.').value_or(Reading{});
      return reading.unit_seconds
                 ? role == Role::time
                 : !reading.other_unit.empty() && meaning_of(reading.other_unit).role == role;
    };
    if (std::ranges::count(taken, i) == 0 && std::ranges::any_of(grid.rows, has_unit)) found.push_back(i);
  }
  return found;
}

}  // namespace

std::size_t column_called(const Grid& grid, const std::string& name_or_number) {
  const std::string wanted = text::lower_case(text::trimmed(name_or_number));
  std::vector<std::size_t> exact, partial;
  for (std::size_t i = 0; i < grid.names.size(); ++i) {
    const std::string name = text::lower_case(grid.names[i]);
    if (name == wanted) exact.push_back(i);
    if (name.starts_with(wanted)) partial.push_back(i);
  }
  if (exact.size() == 1) return exact.front();
  if (const auto number = text::to_count(wanted); number && *number <= grid.names.size()) return *number - 1;
  if (partial.size() == 1) return partial.front();
  refuse(grid, "{} column is called '{}'; give its name or number", partial.empty() ? "no" : "more than one",
         name_or_number);
}

bool follows_from(const Grid& grid, const std::vector<std::size_t>& keys, std::size_t column) {
  std::map<std::string, std::string_view> seen;
  return std::ranges::all_of(grid.rows, [&](const Record& row) {
    std::string key;
    for (const std::size_t i : keys) key.append(row.field(i)).append("\n");
    return seen.emplace(key, row.field(column)).first->second == row.field(column);
  });
}

LayoutColumns layout_columns(const Grid& grid) {
  std::vector<std::size_t> taken;
  LayoutColumns layout;
  for (const auto& [role, name] : grid.choices.columns) {
    taken.push_back(column_called(grid, name));
    if (is_layout(role)) layout[role] = taken.back();
  }
  for (const Role role :
       {Role::nodes, Role::ranks_per_node, Role::cores_per_node, Role::threads, Role::cores, Role::ranks}) {
    const bool is_replaced =
        (role == Role::cores && grid.choices.columns.contains(Role::ranks)) ||
        (role == Role::cores_per_node && grid.choices.columns.contains(Role::ranks_per_node));
    const Candidates candidates = candidates_for(role, grid, taken);
    const bool is_needless = candidates.certainty <= 0 && !layout.empty() &&
                             !(layout.size() == 1 && layout.contains(Role::threads));
    if (layout.contains(role) || is_replaced || candidates.columns.empty() || is_needless) continue;
    const auto is_like_first = [&](std::size_t i) {
      return std::ranges::all_of(
          grid.rows, [&](const Record& row) { return row.field(i) == row.field(candidates.columns[0]); });
    };
    const auto follows_nodes = [&](std::size_t i) { return follows_from(grid, {layout[Role::nodes]}, i); };
    if (std::ranges::all_of(candidates.columns, is_like_first))
      layout[role] = candidates.columns.front();
    else if (!layout.contains(Role::nodes) || !std::ranges::all_of(candidates.columns, follows_nodes))
      refuse_rivals(grid, role, candidates.columns);
  }
  if (layout.empty())
    refuse(grid,
           "no column gives the runs' size; choose one with --ranks-column NAME or --nodes-column NAME, or "
           "call a column of layouts such as 2x4 'nodes x ranks'");
  return layout;
}

std::pair<Role, std::vector<std::size_t>> measure_columns(const Grid& grid, const LayoutColumns& layout) {
  for (const auto& [role, name] : grid.choices.columns) {
    if (is_measure(role)) return {role, {column_called(grid, name)}};
  }
  std::vector<std::size_t> taken;
  std::ranges::transform(layout, std::back_inserter(taken), &LayoutColumns::value_type::second);
  Candidates times = candidates_for(Role::time, grid, taken);
  Candidates rates = candidates_for(Role::rate, grid, taken);
  if (times.columns.empty() && rates.certainty <= 0) {
    times = {columns_by_unit(Role::time, grid, taken), 1};
    if (auto found = columns_by_unit(Role::rate, grid, taken); !found.empty()) rates = {std::move(found), 1};
  }
  if (rates.certainty > 0 && times.certainty <= 0) times.columns.clear();
  if (!times.columns.empty() && rates.certainty <= 0) rates.columns.clear();
  // Repeats are numbered in order.
  const bool are_repeats = std::ranges::all_of(
      times.columns, [&, next = 0U](std::size_t i) mutable { return grid.meaning(i).number == ++next; });
  if (times.columns.size() > 1 && !are_repeats && are_in_proportion(grid, Role::time, times.columns))
    times.columns.resize(1);
  if (rates.columns.size() > 1 && are_in_proportion(grid, Role::rate, rates.columns)) rates.columns.resize(1);
  if (times.columns.size() > 1 && !are_repeats) refuse_rivals(grid, Role::time, times.columns);
  if (times.columns.empty() && rates.columns.empty())
    refuse(grid,
           "no column is clearly the result; choose one with --time-column NAME, or --rate-column NAME if "
           "higher is better");
  if (!times.columns.empty() && times.certainty <= 0)
    refuse(grid, "'{}' may not be the time that the run took; if it is, say --time-column {}",
           grid.names[times.columns[0]], times.columns[0] + 1);
  const Role role = times.columns.empty()   ? Role::rate
                    : rates.columns.empty() ? Role::time
                                            : time_or_rate(grid, times.columns[0], rates.columns[0]);
  if (role == Role::rate && rates.columns.size() > 1) refuse_rivals(grid, Role::rate, rates.columns);
  return {role, role == Role::time ? times.columns : rates.columns};
}

}  // namespace mpiwhy::formats::tables
