#include "analyzer/views/render.hpp"

#include <cmath>

#include "analyzer/model/words.hpp"

namespace mpiwhy::views {
namespace {

std::string csv_cell(const Cell& cell) {
  if (cell.value) return std::isfinite(*cell.value) ? fmt::format("{:.15g}", *cell.value) : "";
  return cell.text == unknown_figure ? "" : csv_field(cell.text);
}

}  // namespace

std::string csv_field(std::string_view text) {
  // Spreadsheets of some countries split at semicolons whatever the quotes, so a formula may also start
  // there.
  std::string field;
  bool at_start = true;
  for (const char c : words::harmless(text)) {
    if (at_start && std::string_view("=+-@").find(c) != std::string_view::npos) field += '\'';
    at_start = c == ';' || (at_start && (c == ' ' || c == '"'));
    field.append(c == '"' ? 2 : 1, c);
  }
  return field.find_first_of(",;\"") == std::string::npos ? field : '"' + field + '"';
}

std::string to_csv(const Table& table) {
  std::string text;
  for (std::size_t i = 0; i < table.columns.size(); ++i)
    text += (i > 0 ? "," : "") + csv_field(table.columns[i]);
  text += '\n';
  for (const auto& row : table.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += (i > 0 ? "," : "") + csv_cell(row[i]);
    text += '\n';
  }
  return text;
}

}  // namespace mpiwhy::views
