#pragma once

// Text to fields, for one separator.

#include <string>
#include <vector>

namespace mpiwhy::formats::tables {

struct Record {
  std::size_t line = 0;
  std::vector<std::string> fields;
  bool is_comment = false;  // may still be the header
  std::string_view text;    // of its first line

  std::string_view field(std::size_t column) const {
    return column < fields.size() ? std::string_view(fields[column]) : "";
  }
  std::size_t numbers() const;
  bool is_data() const { return !is_comment && numbers() >= 2; }
};

struct Records {
  std::vector<Record> records;    // none of them empty
  std::size_t unclosed_line = 0;  // where a quotation starts that never ends
};

// A space stands for any run of blanks, and keeps a unit with its number.
Records split_records(std::string_view text, char separator);

}  // namespace mpiwhy::formats::tables
