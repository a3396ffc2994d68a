#pragma once

// Finds the table in a file: its separator, its header and its rows.

#include <fmt/ranges.h>

#include <algorithm>

#include "formats/base/input_error.hpp"
#include "formats/tables/cells.hpp"
#include "formats/tables/names.hpp"
#include "formats/tables/records.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::formats::tables {

struct Grid {
  char separator = ',';
  std::size_t header_line = 0;
  std::vector<std::string> names;  // empty strings if there is no header
  std::vector<Record> rows;        // everything below the header but comments; they refer to the file's text
  std::string file, title;         // the latter is all above the header, in lower case
  Choices choices;
  std::vector<std::string> warnings;

  Meaning meaning(std::size_t column) const { return meaning_of(names[column]); }
  // Past the last column if none has one of these names, which are in lower case.
  std::size_t column(std::string_view any_of) const;
  [[noreturn]] void refuse(std::size_t line, std::string_view format, const auto&... values) const {
    throw InputError(file, line, fmt::format(fmt::runtime(format), values...));
  }
  void warn(std::size_t line, std::string_view format, const auto&... values) {
    constexpr std::size_t most = 20;
    const std::string text = fmt::format(fmt::runtime(format), values...);
    if (warnings.size() <= most)
      warnings.push_back(
          fmt::format("{}:{}: {}", file, line, warnings.size() < most ? text : "and more like these"));
  }
};

Grid find_grid(const text::TextFile& file, const Choices& choices);

}  // namespace mpiwhy::formats::tables
