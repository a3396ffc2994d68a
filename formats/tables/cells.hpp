#pragma once

// What one cell of a table says.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mpiwhy::formats::tables {

// How many seconds a unit such as "min" is; empty if it is no unit of time.
std::optional<double> seconds_in(std::string_view unit);

// Without a remark after it, as in "44 sec //far too slow" or "236.4 (rerun)".
std::string_view without_remark(std::string_view cell);
bool is_spreadsheet_error(std::string_view cell);
bool starts_with_number(std::string_view cell);

// "16", "1,024", "16.0", "4 nodes"
std::optional<std::uint32_t> count_in(std::string_view cell);

// '.' or ',' if the cell shows which is the decimal mark; '?' if it could be either, as in "1,234".
std::optional<char> decimal_mark_in(std::string_view cell);

struct Reading {
  double number = 0;
  std::optional<double> unit_seconds;  // if the cell names its own unit of time
  bool is_short_clock = false;         // "12:30", read as minutes and seconds
  std::string_view other_unit;
};

// "812.5", "8.5 sec", "1:02:03", "2-00:10:00", "1m23.4s", "2 h and 10 min", "98 ns/day"
std::optional<Reading> reading_in(std::string_view cell, char decimal_mark);
// Joins the fields that are parts of one time, such as "2 h", "and", "10 min".
void join_times(std::vector<std::string>& fields);

}  // namespace mpiwhy::formats::tables
