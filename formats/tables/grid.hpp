#pragma once

// Finds the table in a file: its separator, its header and its rows.

#include <string>
#include <vector>

#include "formats/tables/records.hpp"
#include "formats/text/text_file.hpp"

namespace mpiwhy::formats::tables {

struct Grid {
  char separator = ',';
  std::size_t header_line = 0;
  std::vector<std::string> names;  // empty strings if there is no header
  std::vector<Record> rows;        // everything below the header but comments; they refer to the file's text
};

Grid find_grid(const text::TextFile& file);

}  // namespace mpiwhy::formats::tables
