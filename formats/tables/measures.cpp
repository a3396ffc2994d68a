#include "formats/tables/measures.hpp"

#include <fmt/format.h>

#include <set>

#include "formats/base/input_error.hpp"
#include "formats/tables/cells.hpp"
#include "formats/tables/names.hpp"
#include "formats/text/strings.hpp"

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
char decimal_mark_of(const std::string& file, const Grid& grid, std::size_t column) {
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
  throw InputError(file, unclear->line,
                   fmt::format("'{}' can be read with a decimal mark or as thousands; say which mark is the "
                               "decimal one with --decimal comma or --decimal point",
                               unclear->field(column)));
}

// "0.4 s/step" is a time, if the column is in seconds.
bool is_time(const Reading& reading, const Meaning& column) {
  const std::string_view unit = reading.other_unit;
  return unit.empty() || seconds_in(unit.substr(0, unit.find('/'))) == column.unit_seconds.value_or(1);
}

// The unit of a bare number: the header's, or the one that all other cells name.
double default_unit(const std::string& file, const Grid& grid, std::size_t column,
                    const std::vector<std::optional<Reading>>& readings) {
  if (const auto unit = meaning_of(grid.names[column]).unit_seconds) return *unit;
  std::set<double> units;
  const Record* bare = nullptr;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const auto& reading = readings[i];
    if (reading && reading->unit_seconds) units.insert(*reading->unit_seconds);
    if (reading && !reading->unit_seconds) bare = &grid.rows[i];
  }
  if (units.size() > 1 && bare != nullptr)
    throw InputError(file, bare->line,
                     fmt::format("'{}' has no unit, and the other rows have several", bare->field(column)));
  return units.empty() ? 1 : *units.begin();
}

}  // namespace

Measures read_measures(const std::string& file, const Grid& grid, std::size_t column, Role role,
                       const Choices& choices) {
  const char mark = choices.decimal_mark ? *choices.decimal_mark : decimal_mark_of(file, grid, column);
  std::vector<std::optional<Reading>> readings;
  const Meaning meaning = meaning_of(grid.names[column]);
  std::set<std::string> rate_units;
  for (const Record& row : grid.rows) {
    const std::string_view cell = row.field(column);
    auto& reading = readings.emplace_back();
    // Words such as "failed" stand for no result. Digits of other scripts must not pass for them.
    const bool is_word = !text::has_digit(cell) && !text::contains(cell, "\xef\xbc");
    if (is_word || is_spreadsheet_error(cell)) continue;
    reading = reading_in(cell, mark);
    if (reading && !reading->other_unit.empty()) rate_units.insert(text::lower_case(reading->other_unit));
    const bool unit_fits =
        reading && (role == Role::rate ? rate_units.size() <= 1 : is_time(*reading, meaning));
    if (!unit_fits || reading->number <= 0) {
      throw InputError(file, row.line,
                       fmt::format("'{}' in column {} ('{}') is not {}", cell.substr(0, 60), column + 1,
                                   grid.names[column],
                                   role == Role::rate ? "a positive number in the unit of the other rows"
                                                      : "a time such as 12.5, 3 min or 1:02:03"));
    }
  }
  Measures measures;
  const double unit = role == Role::time ? default_unit(file, grid, column, readings) : 1;
  const bool in_hours = meaning.is_hours_and_minutes || meaning.unit_seconds == 3600;
  const bool names_format =
      in_hours || meaning.unit_seconds || text::contains(text::lower_case(grid.names[column]), ":ss");
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const auto& reading = readings[i];
    auto& value = measures.values.emplace_back();
    if (!reading) continue;
    value = reading->number * (role == Role::time ? reading->unit_seconds.value_or(unit) : 1) *
            (reading->is_short_clock && in_hours ? 60 : 1);
    if (reading->is_short_clock && !names_format && measures.warnings.empty()) {
      measures.warnings.push_back(fmt::format(
          "{}:{}: '{}' was read as minutes and seconds; add [h:mm] to the column's name if it is hours", file,
          grid.rows[i].line, grid.rows[i].field(column)));
    }
  }
  return measures;
}

}  // namespace mpiwhy::formats::tables
