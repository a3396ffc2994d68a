#include "analyzer/views/document.hpp"

#include <fmt/format.h>

#include "analyzer/values/words.hpp"

namespace mpiwhy::views {
namespace {

Cell unknown_cell() { return {std::string(unknown_figure), std::nullopt}; }

}  // namespace

Cell seconds_cell(std::optional<double> seconds) {
  return seconds ? Cell{words::seconds(*seconds), seconds} : unknown_cell();
}

Cell change_cell(std::optional<double> seconds) {
  Cell cell = seconds_cell(seconds);
  if (seconds > 0) cell.text = fmt::format("+{}", cell.text);
  return cell;
}

Cell bytes_cell(std::optional<double> bytes) {
  return bytes ? Cell{words::bytes(*bytes), bytes} : unknown_cell();
}

Cell count_cell(std::optional<std::uint64_t> count) {
  return count ? Cell{words::number(*count), static_cast<double>(*count)} : unknown_cell();
}

Cell percent_cell(std::optional<double> fraction) {
  return fraction ? Cell{words::percent(*fraction), fraction} : unknown_cell();
}

Cell number_cell(std::optional<double> value, int decimals) {
  return value ? Cell{fmt::format("{:.{}f}", *value, decimals), value} : unknown_cell();
}

bool holds_figures(const Table& table, std::size_t column) {
  for (const auto& row : table.rows) {
    if (column < row.size() && row[column].value) return true;
  }
  return false;
}

}  // namespace mpiwhy::views
