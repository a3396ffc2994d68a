#include "formats/logs/benchmark_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "formats/base/input_error.hpp"
#include "formats/logs/titles.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::formats::logs {
namespace {

constexpr std::size_t most_warnings = 20;
constexpr std::array failures = {"time-out", "out-of-mem", "int-overflow"};

// "[0] MPI startup(): 1  3321  node07  {0,4}"
std::optional<std::string> host_in_rank_list(const Line& line) {
  const auto& words = line.words();
  for (std::size_t i = 0; i + 3 < words.size(); ++i) {
    if (words[i] == "startup():" && text::to_number(words[i + 1]) && text::to_count(words[i + 2]))
      return words[i + 3];
  }
  return std::nullopt;
}

}  // namespace

void BenchmarkReader::read(const Line& line) {
  if (line.labels() < line.words().size() && text::has_digit(line.words()[line.labels()].substr(0, 1)) &&
      !line.has(" processes ")) {
    read_numbers(line);
  } else if (line.has(" validation error")) {
    fail(line.number(), text::to_count(text::trimmed(line.after("message size"), ".")));
  } else if (auto columns = columns_by_header(line, benchmark_)) {
    end_table();
    columns_ = std::move(columns);
    header_labels_ = line.labels();
  } else if (auto benchmark = benchmark_started_by(line, benchmark_)) {
    end_table();
    benchmark_ = std::move(*benchmark);
    benchmark_has_table_ = false;
  } else if (const auto host = host_in_rank_list(line)) {
    log_.hosts.insert(*host);
  } else if (Benchmark detailed = benchmark_; add_details(line, detailed)) {
    settle_loose_rows();
    table_is_open_ = false;
    benchmark_ = std::move(detailed);
    benchmark_has_table_ = false;
  }
}

void BenchmarkReader::read_numbers(const Line& line) {
  // IMB lists a large group's ranks in comments.
  if (line.is_comment() && !columns_) return;
  const NumberRow numbers{line.number(), line.figures()};
  if (numbers.figures.empty() || (columns_ && line.labels() != header_labels_)) return;
  const auto is_said = [&](const char* phrase) { return line.has(phrase); };
  if (const auto row = columns_ ? to_row(numbers, *columns_) : std::nullopt) {
    // Without sizes there is one row, or one per group; later numbers belong to something else.
    if (!row->bytes && !row->group && table_is_open_) return;
    settle_loose_rows();
    add(numbers, *columns_);
    if (row->has_defects || line.has(" fail ") || line.has(" failed ")) fail(row->line, row->bytes);
  } else if (const auto* failure = std::ranges::find_if(failures, is_said); failure != failures.end()) {
    warn(line.number(), fmt::format("the benchmark gave up on this size ({})", *failure));
  } else if (numbers.figures.size() >= 2) {
    if (!loose_rows_.empty() && (loose_rows_.back().figures.size() != numbers.figures.size() ||
                                 loose_rows_.back().figures[0].value >= numbers.figures[0].value))
      settle_loose_rows();
    if (loose_rows_.size() < most_rows) loose_rows_.push_back(numbers);
  } else if (table_is_open_ &&
             numbers.figures[0].value >
                 static_cast<double>(log_.tables.back().rows.back().bytes.value_or(UINT64_MAX))) {
    warn(line.number(), "this row is cut off or damaged, and is left out");
  }
}

void BenchmarkReader::add(const NumberRow& numbers, const Columns& columns) {
  const auto first = to_row(numbers, columns);
  if (!first) return;
  const std::size_t tables = std::max<std::size_t>(columns.series.size(), 1);
  if ((rows_ += tables) > most_rows)
    throw InputError(log_.name, numbers.line, fmt::format("more than {} rows", most_rows));
  if (!table_is_open_ || first->bytes < log_.tables.back().rows.back().bytes) {
    // A title holds for one table, and for its repeats under the same header.
    const bool titled = benchmark_.format == columns.format && (table_is_open_ || !benchmark_has_table_);
    if (!titled) benchmark_ = {columns.format};
    if (benchmark_.name.empty() && columns.both_directions) benchmark_.name = "osu_bibw";
    for (std::size_t i = 0; i < tables; ++i) {
      log_.tables.push_back({.benchmark = benchmark_, .percentiles = columns.percentiles});
      if (tables > 1) log_.tables.back().benchmark.variant = columns.series[i];
    }
    table_is_open_ = benchmark_has_table_ = true;
  }
  for (std::size_t i = 0; i < tables; ++i)
    log_.tables[log_.tables.size() - tables + i].rows.push_back(to_row(numbers, columns, i).value_or(*first));
}

void BenchmarkReader::fail(std::size_t line, std::optional<std::uint64_t> bytes) {
  settle_loose_rows();
  if (log_.tables.empty()) return warn(line, "the benchmark says that its data failed validation");
  auto& failed = log_.tables.back().failures;
  if (failed.empty() || (bytes && failed.back().bytes != bytes)) failed.push_back({line, bytes});
}

void BenchmarkReader::settle_loose_rows() {
  if (loose_rows_.empty()) return;
  const std::vector<NumberRow> rows = std::exchange(loose_rows_, {});
  const bool titled = !benchmark_has_table_ && !columns_;
  if (const auto columns = columns_by_numbers(rows, titled ? benchmark_ : Benchmark{})) {
    table_is_open_ = false;
    for (const NumberRow& numbers : rows) add(numbers, *columns);
    table_is_open_ = false;
    if (!titled || benchmark_.name.empty())
      warn(rows.front().line, "this table has no header, so its columns were told from their numbers");
  } else if (columns_) {
    for (const NumberRow& row : rows)
      warn(row.line, "this row does not fit the header above it, and is left out");
  } else if (rows.size() > 1) {
    warn(rows.front().line,
         "these numbers have no header, and do not show what they measure; they are left out");
  }
}

void BenchmarkReader::end_table() {
  settle_loose_rows();
  columns_.reset();
  table_is_open_ = false;
}

void BenchmarkReader::finish() {
  end_table();
  if (warnings_ > most_warnings)
    log_.warnings.push_back(
        fmt::format("{}: {} more warnings like these", log_.name, warnings_ - most_warnings));
}

void BenchmarkReader::warn(std::size_t line, std::string_view text) {
  if (++warnings_ <= most_warnings) log_.warnings.push_back(fmt::format("{}:{}: {}", log_.name, line, text));
}

}  // namespace mpiwhy::formats::logs
