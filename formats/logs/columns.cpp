#include "formats/logs/columns.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/text/strings.hpp"

namespace mpiwhy::formats::logs {
namespace {

using text::contains;
using text::is_among;

constexpr double largest_message = 0x1p50;
constexpr std::size_t most_words_in_a_name = 5;

// `name` is in lower case, without spaces.
Column column_named(std::string_view name) {
  if (name == "group") return Column::group;
  if (is_among(name, "bytes size size(b) size(bytes)")) return Column::bytes;
  if (is_among(name, "repetitions iterations")) return Column::repetitions;
  if (name == "validation") return Column::word;
  if (name == "defects") return Column::defects;
  if (contains(name, "tail"))
    return contains(name, "(us)") || contains(name, "mb/s") ? Column::percentile : Column::other;
  if (is_among(name, "msg/sec messages/s messages/sec")) return Column::message_rate;
  if (contains(name, "mbytes/sec") || contains(name, "mb/s")) return Column::rate;
  if (name.starts_with("t_min[") || name.starts_with("minlatency")) return Column::min_time;
  if (name.starts_with("t_max[") || name.starts_with("maxlatency")) return Column::max_time;
  if (is_among(name, "t[usec] t_avg[usec] t_pure[usec] latency(us) avglatency(us) purecomm.(us)"))
    return Column::time;
  return Column::other;
}

// What a user's own heading says but for its unit: "alder" of "alder (MB/s)".
std::string series_in(std::string_view heading) {
  return std::string(text::trimmed(heading.substr(0, heading.find_last_of("([ ", heading.size() - 2))));
}

// A scale gives MB/s or microseconds.
struct Unit {
  Column kind;
  double scale;
};
std::optional<Unit> users_unit(std::string_view name) {
  constexpr auto rates =
      std::to_array<std::pair<std::string_view, double>>({{"GB/s gb/s GByte/s GBytes/sec", 1e3},
                                                          {"GiB/s", 0x1p30 / 1e6},
                                                          {"MiB/s", 0x1p20 / 1e6},
                                                          {"Gb/s Gbit/s Gbps", 125},
                                                          {"Mb/s Mbit/s Mbps", 0.125}});
  for (const auto& [spellings, scale] : rates) {
    if (is_among(name, spellings)) return Unit{Column::rate, scale};
  }
  // A heading "min" is the least of something, and no message takes that long.
  const auto seconds = text::seconds_per(name);
  return seconds && *seconds <= 1 ? std::optional(Unit{Column::time, *seconds / 1e-6}) : std::nullopt;
}

// Users convert the units, and put their runs side by side under names of their own.
void read_users_headings(Columns& columns, const std::vector<std::string>& headings) {
  const auto count = [&](Column kind) { return std::ranges::count(columns.kinds, kind); };
  const bool has_known_time = count(Column::time) > 0;
  for (std::size_t i = 0; i < headings.size(); ++i) {
    const std::string_view named =
        text::trimmed(std::string_view(headings[i]).substr(headings[i].find_last_of("([") + 1), " )]");
    const auto unit = users_unit(named);
    const bool applies =
        unit && count(Column::bytes) == 1 &&
        (unit->kind == Column::rate || (columns.kinds[i] == Column::other && !has_known_time));
    columns.scales.push_back(applies ? unit->scale : 1);
    if (applies) columns.kinds[i] = unit->kind;
  }
  const Column kind = count(Column::rate) > 1 ? Column::rate : Column::time;
  for (std::size_t i = 0; i < headings.size() && count(kind) > 1; ++i) {
    if (columns.kinds[i] != kind) continue;
    const std::string name = series_in(headings[i]);
    const bool tells_apart = !name.empty() && std::ranges::count(headings, name, series_in) == 1;
    columns.series.push_back(tells_apart ? name : "column " + std::to_string(i + 1));
  }
}

bool ends_name(std::string_view word) {
  return word.ends_with(')') || word.ends_with(']') ||
         is_among(word,
                  "group bytes size repetitions iterations validation defects mbytes/sec msg/sec mb/s mb/sec "
                  "messages/s messages/sec");
}

bool is_whole(const Figure& figure) {
  return figure.value >= 0 && figure.value <= largest_message && figure.value == std::floor(figure.value);
}

template <typename Test>
bool most_rows_pass(const std::vector<NumberRow>& rows, Test test) {
  const auto passes = [&](const NumberRow& row) { return test(row.figures); };
  return 2 * static_cast<std::size_t>(std::ranges::count_if(rows, passes)) > rows.size();
}

bool has_rate_and_message_rate(const std::vector<NumberRow>& rows, std::size_t first) {
  return most_rows_pass(rows, [&](const std::vector<Figure>& row) {
    const double megabytes = row[0].value * row[first + 1].value / 1e6;
    return std::abs(megabytes - row[first].value) <= 0.06 * std::abs(megabytes) + 0.01;
  });
}

bool lies_between(const std::vector<NumberRow>& rows, std::size_t low, std::size_t middle, std::size_t high) {
  return most_rows_pass(rows, [&](const std::vector<Figure>& row) {
    return row[low].low() <= row[middle].high() && row[middle].low() <= row[high].high();
  });
}

bool counts_repetitions(const std::vector<NumberRow>& rows, std::size_t column) {
  return std::ranges::all_of(rows, [&](const NumberRow& row) {
    return is_whole(row.figures[column]) && row.figures[column].value >= 1;
  });
}

// The slope of the second column over the sizes from `smallest` to `largest`, on logarithmic axes.
std::optional<double> growth(const std::vector<NumberRow>& rows, double smallest, double largest) {
  std::vector<const NumberRow*> chosen;
  for (const NumberRow& row : rows) {
    if (row.figures[0].value >= smallest && row.figures[0].value <= largest && row.figures[1].value > 0)
      chosen.push_back(&row);
  }
  if (chosen.size() < 3) return std::nullopt;
  const auto &first = chosen.front()->figures, &last = chosen.back()->figures;
  return std::log(last[1].value / first[1].value) / std::log(last[0].value / first[0].value);
}

// Small messages all take the same time, and large ones all reach the same rate.
std::optional<Column> time_or_rate(const std::vector<NumberRow>& rows, std::string_view name) {
  if (!name.empty()) return contains(name, "bw") ? Column::rate : Column::time;
  const auto of_small = growth(rows, 1, 512);
  const auto of_large = growth(rows, 65536, largest_message);
  if (of_small > 0.7 && !(of_large > 0.7)) return Column::rate;
  if (of_large > 0.7 && !(of_small > 0.7)) return Column::time;
  if (of_small) return std::abs(*of_small) < 0.3 && !of_large ? std::optional(Column::time) : std::nullopt;
  return of_large && std::abs(*of_large) < 0.3 ? std::optional(Column::rate) : std::nullopt;
}

bool starts_with_sizes(const std::vector<NumberRow>& rows) {
  double previous = -1;
  for (const NumberRow& row : rows) {
    if (!is_whole(row.figures[0]) || row.figures[0].value <= previous) return false;
    previous = row.figures[0].value;
  }
  return most_rows_pass(rows, [](const std::vector<Figure>& row) {
    int exponent = 0;
    return std::frexp(row[0].value, &exponent) == 0.5;
  });
}

// "Size ucx ofi", where only OSU's title says what was measured.
std::optional<Columns> bare_series(const Line& line, const Benchmark& benchmark) {
  const std::vector<std::string>& words = line.words();
  if (benchmark.format != Format::osu || benchmark.name.empty() || words.size() < line.labels() + 3 ||
      column_named(text::lower_case(words[line.labels()])) != Column::bytes || line.has("latency") ||
      line.has("bandwidth"))
    return std::nullopt;
  Columns columns{.format = Format::osu,
                  .series = {words.begin() + static_cast<std::ptrdiff_t>(line.labels()) + 1, words.end()}};
  columns.kinds.assign(columns.series.size() + 1, time_or_rate({}, benchmark.name).value_or(Column::time));
  columns.kinds[0] = Column::bytes;
  return columns;
}

}  // namespace

std::optional<Columns> columns_by_header(const Line& line, const Benchmark& benchmark) {
  if (!line.has("(") && !line.has("[") && !line.has("/s")) return bare_series(line, benchmark);
  Columns columns{line.has("repetitions") ? Format::imb : Format::osu, {}, line.has("bi-bandwidth")};
  std::string name;
  std::vector<std::string> headings(1);
  std::size_t words_in_name = 0;
  const auto words = text::split(line.text());
  for (std::size_t i = line.labels(); i < words.size(); ++i) {
    name += words[i];
    headings.back().append(words_in_name > 0 ? " " : "").append(line.words()[i]);
    if (++words_in_name > most_words_in_a_name) return std::nullopt;
    if (!ends_name(words[i])) continue;
    columns.kinds.push_back(column_named(name));
    if (columns.kinds.back() == Column::percentile)
      columns.percentiles.push_back(
          {headings.back().substr(0, headings.back().find(' ')), contains(name, "mb/s")});
    name.clear();
    headings.emplace_back();
    words_in_name = 0;
  }
  headings.pop_back();
  read_users_headings(columns, headings);
  const auto has = [&](Column kind) { return std::ranges::count(columns.kinds, kind) == 1; };
  // OSU's barriers have no size; IMB's have repetitions in its place.
  const bool anchored =
      has(Column::bytes) || has(Column::repetitions) || line.has("latency(us)") || line.has("overall(us)");
  const bool measures =
      has(Column::time) || has(Column::rate) || has(Column::message_rate) || !columns.series.empty();
  return anchored && measures ? std::optional(columns) : std::nullopt;
}

std::optional<Columns> columns_by_numbers(const std::vector<NumberRow>& rows, const Benchmark& benchmark) {
  using enum Column;
  const std::size_t width = rows.front().figures.size();
  if (rows.size() < (benchmark.name.empty() ? 3 : 1) || !starts_with_sizes(rows)) return std::nullopt;
  if (width == 2) {
    const auto kind = time_or_rate(rows, benchmark.format == Format::osu ? benchmark.name : "");
    return kind ? std::optional(Columns{Format::osu, {bytes, *kind}}) : std::nullopt;
  }
  if (width == 3 && has_rate_and_message_rate(rows, 1))
    return Columns{Format::osu, {bytes, rate, message_rate}};
  if (counts_repetitions(rows, 1)) {
    if (width == 4 && has_rate_and_message_rate(rows, 2))
      return Columns{Format::imb, {bytes, repetitions, rate, message_rate}};
    if (width == 4) return Columns{Format::imb, {bytes, repetitions, time, rate}};
    if (width == 5 && has_rate_and_message_rate(rows, 3))
      return Columns{Format::imb, {bytes, repetitions, time, rate, message_rate}};
    if (width == 5 && lies_between(rows, 2, 4, 3))
      return Columns{Format::imb, {bytes, repetitions, min_time, max_time, time}};
    if (width == 6 && lies_between(rows, 2, 4, 3))
      return Columns{Format::imb, {bytes, repetitions, min_time, max_time, time, rate}};
  }
  if (width == 5 && counts_repetitions(rows, 4) && lies_between(rows, 2, 1, 3))
    return Columns{Format::osu, {bytes, time, min_time, max_time, repetitions}};
  return std::nullopt;
}

std::optional<Row> to_row(const NumberRow& numbers, const Columns& columns, std::size_t series) {
  // The numbers end at a column of words, such as OSU's "Pass".
  const std::size_t width = std::ranges::find(columns.kinds, Column::word) - columns.kinds.begin();
  if (numbers.figures.size() != width) return std::nullopt;
  Row row{numbers.line};
  std::size_t times = 0, rates = 0;
  for (std::size_t i = 0; i < width; ++i) {
    const double scale = columns.scales.empty() ? 1 : columns.scales[i];
    const Figure figure{scale * numbers.figures[i].value, scale * numbers.figures[i].rounding};
    const Column kind = columns.kinds[i];
    if ((kind == Column::bytes || kind == Column::group) && !is_whole(figure)) return std::nullopt;
    if (kind == Column::other) row.other_figures += figure.value;
    switch (kind) {
      case Column::group: row.group = static_cast<std::uint64_t>(figure.value); break;
      case Column::bytes: row.bytes = static_cast<std::uint64_t>(figure.value); break;
      case Column::time:
        if (times++ == series) row.time_us = figure;
        break;
      case Column::percentile: row.percentiles.push_back(figure.value); break;
      case Column::min_time: row.min_time_us = figure; break;
      case Column::max_time: row.max_time_us = figure; break;
      case Column::rate:
        if (rates++ == series) row.megabytes_per_second = figure;
        break;
      case Column::message_rate: row.messages_per_second = figure; break;
      case Column::defects: row.has_defects = figure.value > 0; break;
      default: break;
    }
  }
  return row;
}

}  // namespace mpiwhy::formats::logs
