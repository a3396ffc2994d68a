#pragma once

// What a benchmark table's columns hold: by its header, or by the numbers themselves if that is lost.

#include <optional>
#include <vector>

#include "formats/logs/line.hpp"

namespace mpiwhy::formats::logs {

enum class Column {
  other,
  group,
  bytes,
  repetitions,
  time,
  min_time,
  max_time,
  percentile,
  rate,
  message_rate,
  defects,
  word
};

struct Columns {
  Format format{};
  std::vector<Column> kinds;
  bool both_directions = false;  // "Bi-Bandwidth"
  std::vector<Percentile> percentiles;
  std::vector<double> scales;  // from a column's unit to MB/s or us; none if all are 1
  // Where times or rates stand side by side, the name of each.
  std::vector<std::string> series;
};

struct NumberRow {
  std::size_t line = 0;
  std::vector<Figure> figures;
};

// Empty if the line is no header.
std::optional<Columns> columns_by_header(const Line& line, const Benchmark& benchmark);

// For rows of equal length. Empty unless they can only be one benchmark's table.
std::optional<Columns> columns_by_numbers(const std::vector<NumberRow>& rows, const Benchmark& benchmark);

// Empty if the numbers do not fit the columns.
std::optional<Row> to_row(const NumberRow& numbers, const Columns& columns, std::size_t series = 0);

}  // namespace mpiwhy::formats::logs
