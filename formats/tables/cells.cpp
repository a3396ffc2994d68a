#include "formats/tables/cells.hpp"

#include <algorithm>
#include <array>

#include "formats/text/strings.hpp"

namespace mpiwhy::formats::tables {
namespace {

constexpr std::string_view digits = "0123456789";

bool has_digit_at(std::string_view text, std::size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

bool has_group_at(std::string_view text, std::size_t at) {
  return has_digit_at(text, at) && has_digit_at(text, at + 1) && has_digit_at(text, at + 2) &&
         !has_digit_at(text, at + 3);
}

// Takes the number off the start of `rest`, with its marks, groups and exponent.
std::string_view take_numeral(std::string_view& rest) {
  std::size_t end = rest.starts_with('-') || rest.starts_with('+') ? 1 : 0;
  while (end < rest.size()) {
    const char c = rest[end];
    const bool signed_exponent = end + 1 < rest.size() && (rest[end + 1] == '+' || rest[end + 1] == '-');
    if ((c == 'e' || c == 'E') && end > 0 && has_digit_at(rest, end + (signed_exponent ? 2 : 1))) {
      end += 2;
    } else if (has_digit_at(rest, end) || c == '.' || (c == ',' && has_digit_at(rest, end + 1)) ||
               ((c == ' ' || c == '\'') && end > 0 && has_group_at(rest, end + 1))) {
      ++end;
    } else {
      break;
    }
  }
  const std::string_view numeral = rest.substr(0, end);
  rest = text::trimmed(rest.substr(end));
  return numeral;
}

std::optional<double> value_of(std::string_view numeral, char decimal_mark) {
  std::string plain;
  for (std::size_t i = numeral.starts_with('+') ? 1 : 0; i < numeral.size(); ++i) {
    const char c = numeral[i];
    if (c == decimal_mark) {
      plain += '.';
    } else if (!text::contains("., '", {&c, 1})) {
      plain += c;
    } else if (!has_group_at(numeral, i + 1) || text::contains(plain, ".")) {
      return std::nullopt;
    }
  }
  return text::to_number(plain);
}

// Slurm's [days-][hours:]minutes:seconds.
std::optional<Reading> clock_in(std::string_view cell, char decimal_mark) {
  const auto parts = text::split(cell, "-:");
  const bool has_days = text::contains(cell, "-");
  if (!has_digit_at(cell, 0) || parts.size() < 2 || parts.size() > 4 || (has_days && parts.size() != 4))
    return std::nullopt;
  constexpr std::array<double, 4> units = {86400, 3600, 60, 1};
  Reading reading{0, 1, parts.size() == 2};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto value = value_of(parts[i], decimal_mark);
    if (!value || (i > 0 && *value >= 60)) return std::nullopt;
    reading.number += *value * units[units.size() - parts.size() + i];
  }
  return reading;
}

}  // namespace

std::optional<double> seconds_in(std::string_view unit) {
  if (unit.ends_with(" and")) unit.remove_suffix(4);
  // In a table, nanoseconds are those that a job has simulated.
  const auto seconds = text::seconds_per(text::trimmed(unit, " .,"));
  return seconds > 1e-9 ? seconds : std::nullopt;
}

std::string_view without_remark(std::string_view cell) {
  for (const std::string_view start : {"//", " #", " (", "±", "+/-", "+-"})
    cell = cell.substr(0, cell.find(start));
  return text::trimmed(cell, " ~");
}

bool is_spreadsheet_error(std::string_view cell) {
  return text::is_among(cell, "#N/A #DIV/0! #VALUE! #REF! #NUM! #NAME? #NULL!");
}

bool starts_with_number(std::string_view cell) {
  return has_digit_at(cell, std::min(cell.find_first_not_of("~+-."), std::size_t{2}));
}

std::optional<std::uint32_t> count_in(std::string_view cell) {
  std::string_view rest = without_remark(cell);
  const std::string_view numeral = take_numeral(rest);
  // A letter straight after the number may be a factor, as in "4k".
  if (text::has_digit(rest) || rest.size() == 1) return std::nullopt;
  const bool is_grouped = decimal_mark_in(numeral) == '?' && !numeral.ends_with(".000");
  const auto value = value_of(numeral, is_grouped ? '\0' : decimal_mark_in(numeral) == ',' ? ',' : '.');
  return value ? text::to_count(std::to_string(*value)) : std::nullopt;
}

std::optional<char> decimal_mark_in(std::string_view cell) {
  std::string_view rest = without_remark(cell);
  const bool is_plain =
      rest.find_first_of(":hm") == std::string::npos || rest.find_last_of(digits) < rest.find_first_of(":hm");
  const std::string_view numeral = is_plain ? take_numeral(rest) : rest;
  const std::size_t last = numeral.find_last_of(".,");
  if (last == std::string::npos) return std::nullopt;
  const std::size_t first = numeral.find_first_of(".,");
  if (numeral[first] != numeral[last]) return numeral[last];
  if (first != last) return numeral[last] == '.' ? ',' : '.';
  const bool may_be_group = is_plain && numeral.size() == last + 4 && has_group_at(numeral, last + 1) &&
                            last >= 1 && last <= 3 && numeral[0] != '0';
  return may_be_group ? '?' : numeral[last];
}

std::optional<Reading> reading_in(std::string_view cell, char decimal_mark) {
  std::string_view rest = without_remark(cell);
  if (text::contains(rest, ":")) return clock_in(rest, decimal_mark);
  std::optional<Reading> reading;
  while (!rest.empty()) {
    const auto value = value_of(take_numeral(rest), decimal_mark);
    const std::string_view unit = text::trimmed(rest.substr(0, rest.find_first_of(digits)));
    rest.remove_prefix(std::min(rest.find_first_of(digits), rest.size()));
    const auto seconds = seconds_in(unit);
    if (!value) return std::nullopt;
    if (!reading) {
      reading = {*value, seconds, false, seconds ? "" : unit};
    } else if (seconds && seconds < reading->unit_seconds) {
      reading = {reading->number * reading->unit_seconds.value_or(1) / *seconds + *value, seconds};
    } else {
      return std::nullopt;
    }
  }
  return reading;
}

void join_times(std::vector<std::string>& fields) {
  for (std::size_t i = 1; i < fields.size(); ++i) {
    if (!starts_with_number(fields[i - 1]) ||
        text::has_digit(fields[i - 1].substr(fields[i - 1].size() - 1)) ||
        (fields[i] != "and" && !starts_with_number(fields[i])))
      continue;
    const std::string both = fields[i - 1] + ' ' + fields[i];
    if (!reading_in(both, decimal_mark_in(both) == ',' ? ',' : '.').value_or(Reading{}).unit_seconds ||
        without_remark(both) != both)
      continue;
    fields[i - 1] = both;
    fields.erase(fields.begin() + static_cast<std::ptrdiff_t>(i--));
  }
}

}  // namespace mpiwhy::formats::tables
