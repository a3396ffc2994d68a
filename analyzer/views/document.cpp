#include "analyzer/views/document.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/model/words.hpp"

namespace mpiwhy::views {
namespace {

Cell unknown_cell() { return {std::string(unknown_figure), std::nullopt}; }

bool is_all_unknown(const Table& table, std::size_t column) {
  const auto is_unknown = [&](const auto& row) {
    return column < row.size() && row[column].text == unknown_figure;
  };
  return !table.rows.empty() && std::ranges::all_of(table.rows, is_unknown);
}

}  // namespace

Cell seconds_cell(std::optional<double> seconds) {
  return seconds ? Cell{words::seconds(*seconds), seconds} : unknown_cell();
}

Cell exact_seconds_cell(std::optional<double> seconds) {
  return seconds ? Cell{fmt::format("{:g} s", *seconds), seconds} : unknown_cell();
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

Cell core_hours_cell(double hours) {
  return number_cell(
      hours, hours > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(hours + 1e-9))), 0, 6) : 0);
}

Findings::Findings(std::vector<Finding> all, double whole) : findings(std::move(all)) {
  constexpr double rounding = 0.004;
  double share = 0;
  for (const Finding& finding : findings) share += std::isnan(finding.seconds) ? 0 : finding.seconds / whole;
  if (share <= 1 + rounding) total_seconds = whole;
}

bool holds_figures(const Table& table, std::size_t column) {
  const auto is_figure = [&](const auto& row) { return column < row.size() && row[column].value; };
  return std::ranges::any_of(table.rows, is_figure) || is_all_unknown(table, column);
}

Table without_unknown_columns(Table table) {
  for (std::size_t column = table.columns.size(); column-- > 0;) {
    if (!is_all_unknown(table, column)) continue;
    const auto at = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + at);
    for (auto& row : table.rows) row.erase(row.begin() + at);
  }
  return table;
}

}  // namespace mpiwhy::views
