#include "formats/tables/columns.hpp"

#include <cmath>
#include <set>
#include <utility>

namespace mpiwhy::formats::tables {
namespace {

// The decimal marks that the first rows show, in any column.
std::set<char> marks_in(const Grid& grid) {
  constexpr std::size_t most_cells = 10'000;
  std::set<char> marks;
  std::size_t cells = 0;
  for (auto row = grid.rows.begin(); row != grid.rows.end() && cells < most_cells;
       cells += row++->fields.size()) {
    for (const std::string& cell : row->fields) {
      const char mark = decimal_mark_in(cell).value_or('?');
      if (mark != '?' && reading_in(cell, mark)) marks.insert(mark);
    }
  }
  return marks;
}

// The column itself shows the mark, or else the rest of the table does.
char decimal_mark_of(const Grid& grid, std::size_t column) {
  const Record* unclear = nullptr;
  bool has_whole_numbers = false;
  for (const Record& row : grid.rows) {
    if (!starts_with_number(row.field(column))) continue;
    const auto mark = decimal_mark_in(row.field(column));
    if (mark && mark != '?') return *mark;
    has_whole_numbers = has_whole_numbers || !mark;
    if (mark && unclear == nullptr) unclear = &row;
  }
  if (unclear == nullptr) return '.';
  if (const std::set<char> marks = marks_in(grid); marks.size() == 1) return *marks.begin();
  // Only spreadsheets that separate by semicolons group thousands with a point.
  if (!text::contains(unclear->field(column), ",") && !(grid.separator == ';' && has_whole_numbers))
    return '.';
  grid.refuse(unclear->line,
              "'{}' can be read with a decimal mark or as thousands; say which mark is the decimal one with "
              "--decimal comma or --decimal point",
              unclear->field(column));
}

// "Wall time in ms", "times (min)"
std::optional<double> unit_in_title(const Grid& grid) {
  for (const std::string_view line : text::split(grid.title, "\n")) {
    std::string_view previous;
    for (const std::string_view word : text::split(line, " \t,;.:\"")) {
      const bool is_unit = std::exchange(previous, word) == "in" || word[0] == '(' || word[0] == '[';
      if (const auto unit = seconds_in(text::trimmed(word, "()[]")); unit && is_unit) return unit;
    }
  }
  return std::nullopt;
}

}  // namespace

Values read_measures(const Grid& grid, std::size_t column, Role role) {
  const char mark = grid.choices.decimal_mark ? *grid.choices.decimal_mark : decimal_mark_of(grid, column);
  std::vector<std::optional<Reading>> readings;
  const Meaning meaning = grid.meaning(column);
  std::set<std::string> rate_units;
  std::set<double> units;
  const Record* bare = nullptr;
  for (const Record& row : grid.rows) {
    auto& reading = readings.emplace_back();
    if (!starts_with_number(row.field(column))) continue;  // such as "failed (exit 137)"
    reading = reading_in(row.field(column), mark);
    if (const std::size_t prefix = std::string_view("kMG").find(row.field(column).back());
        reading && role != Role::time && prefix != std::string::npos)
      reading = {reading->number * std::pow(1000, prefix + 1)};
    if (reading && !reading->other_unit.empty()) rate_units.insert(text::lower_case(reading->other_unit));
    // "0.4 s/step" is a time, if the column is in seconds.
    const std::string_view other = reading ? reading->other_unit : "";
    const bool fits = role != Role::time ? rate_units.size() <= 1 && !(bare && other.size() == 1)
                                         : other.empty() || seconds_in(other.substr(0, other.find('/'))) ==
                                                                meaning.unit_seconds.value_or(1);
    if (!reading || reading->number <= 0 || !fits)
      grid.refuse(row.line, "'{:.60}' in column {} ('{}') is not {}", row.field(column), column + 1,
                  grid.names[column],
                  role != Role::time ? "a positive number in the unit of the other rows"
                                     : "a time such as 12.5, 3 min or 1:02:03");
    if (reading->unit_seconds) units.insert(*reading->unit_seconds);
    if (!reading->unit_seconds) bare = &row;
  }
  // A bare number has the header's unit, or the title's, or the one that all other cells name.
  const auto named = meaning.unit_seconds ? meaning.unit_seconds : unit_in_title(grid);
  if (role == Role::time && !named && units.size() > 1 && bare != nullptr)
    grid.refuse(bare->line, "'{}' has no unit, and the other rows have several", bare->field(column));
  const double unit = named.value_or(units.empty() ? 1 : *units.begin());
  const double short_clock = meaning.is_hours_and_minutes || named == 3600 ? 60 : 1;
  Values values;
  for (const auto& reading : readings) {
    auto& value = values.emplace_back();
    if (reading)
      value = reading->number * (role == Role::time ? reading->unit_seconds.value_or(unit) : 1) *
              (reading->is_short_clock ? short_clock : 1);
  }
  return values;
}

void warn_of_guesses(Grid& grid, std::size_t column, Role role) {
  const std::string name = text::lower_case(grid.names[column]);
  const bool lacks_unit = role == Role::time && !grid.meaning(column).unit_seconds &&
                          !text::contains(name, "m:") && !text::contains(name, ":m");
  if (const std::size_t unit = name.find_first_of("([");
      name.find_first_of("0123456789\\", unit) != std::string::npos && role == Role::time && !lacks_unit)
    grid.warn(grid.header_line, "of '{}' only the unit of time was read, and no factor", grid.names[column]);
  bool is_told = false;
  for (const Record& row : grid.rows) {
    const std::string_view cell = row.field(column), read = without_remark(cell);
    if (!starts_with_number(cell)) continue;
    if (!cell.ends_with(read) || read.ends_with(" and"))
      grid.warn(row.line, "what follows '{:.60}' was not read", read);
    const bool is_bare = read.find_first_not_of("0123456789.,' eE+-") == std::string::npos;
    if (!lacks_unit || (!is_bare && std::ranges::count(read, ':') != 1) || std::exchange(is_told, true))
      continue;
    if (const auto unit = unit_in_title(grid); unit && unit != 1)
      grid.warn(row.line, "'{}' was read in the unit that the title names", read);
    else if (!is_bare)
      grid.warn(row.line,
                "'{}' was read as minutes and seconds; add [h:mm] to the column's name if it is hours", read);
    else if (name.find_first_of("([/") != std::string::npos || text::contains(name, " in ") ||
             name.ends_with("ns"))
      grid.warn(grid.header_line, "'{}' has no unit that mpiwhy knows, and is taken as seconds",
                grid.names[column]);
  }
}

}  // namespace mpiwhy::formats::tables
