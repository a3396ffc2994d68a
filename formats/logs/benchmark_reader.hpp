#pragma once

#include "formats/logs/columns.hpp"
#include "formats/logs/line.hpp"

namespace mpiwhy::formats::logs {

// Collects IMB's and OSU's tables from a log's lines. Any line may come between two rows, since ranks and the
// launcher share the output. A table ends at a title, at a header, or where the sizes start again.
class BenchmarkReader {
 public:
  explicit BenchmarkReader(Log& log) : log_(log) {}

  void read(const Line& line);
  void finish();

 private:
  void read_numbers(const Line& line);
  void add(const NumberRow& numbers, const Columns& columns);
  void fail(std::size_t line, std::optional<std::uint64_t> bytes);
  void settle_loose_rows();
  void end_table();
  void warn(std::size_t line, std::string_view text);

  Log& log_;
  Benchmark benchmark_;
  bool benchmark_has_table_ = false;
  std::optional<Columns> columns_;
  std::size_t header_labels_ = 0;
  bool table_is_open_ = false;
  std::vector<NumberRow> loose_rows_;  // that fit no header
  std::size_t rows_ = 0;
  std::size_t warnings_ = 0;
};

}  // namespace mpiwhy::formats::logs
