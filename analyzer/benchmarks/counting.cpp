#include "analyzer/benchmarks/counting.hpp"

#include <algorithm>
#include <array>

#include "analyzer/model/words.hpp"
#include "formats/base/statistics.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::benchmarks {
namespace {

using formats::logs::Figure;
using formats::logs::Format;

constexpr double binary_megabyte = 1 << 20;
// Beyond the rounding of the printed digits; far less than the 4.9% between the two megabytes.
constexpr double arithmetic_slack = 0.01;

struct KnownBenchmark {
  std::string_view name;
  std::optional<double> messages_per_time;
  int directions;
  bool sums_pairs;
};

// Exchange counts four messages, but two of them leave each rank, so its limit is Sendrecv's.
constexpr std::array<KnownBenchmark, 17> known_benchmarks = {{
    {"pingpong", 1, 1, false},
    {"pingping", 1, 1, false},
    {"sendrecv", 2, 2, false},
    {"exchange", 4, 2, false},
    {"uniband", std::nullopt, 1, true},
    {"biband", std::nullopt, 2, true},
    {"unidir_put", 1, 1, false},
    {"unidir_get", 1, 1, false},
    {"bidir_put", 1, 1, false},
    {"bidir_get", 1, 1, false},
    {"osu_latency", std::nullopt, 1, false},
    {"osu_bw", std::nullopt, 1, false},
    {"osu_put_bw", std::nullopt, 1, false},
    {"osu_get_bw", std::nullopt, 1, false},
    {"osu_bibw", std::nullopt, 2, false},
    {"osu_put_bibw", std::nullopt, 2, false},
    {"osu_mbw_mr", std::nullopt, 1, true},
}};

const std::optional<Figure>& time_behind_rate(const Row& row, bool by_mean_time) {
  return row.max_time_us && !by_mean_time ? row.max_time_us : row.time_us;
}

// Rate x time / size, as most rows have it.
std::optional<double> usual_messages_per_time(const Table& table) {
  std::vector<double> ratios;
  for (const Row& row : table.rows) {
    const auto& time = time_behind_rate(row, false);
    const auto& rate = row.megabytes_per_second;
    const auto precise = [](const Figure& figure) {
      return figure.rounding < figure.value * arithmetic_slack / 4;
    };
    if (row.bytes > 0U && time && rate && precise(*time) && precise(*rate))
      ratios.push_back(rate->value * time->value / static_cast<double>(*row.bytes));
  }
  return ratios.size() >= 3 ? std::optional(median(ratios)) : std::nullopt;
}

Counting guessed_counting(const Table& table) {
  const Row& row = table.rows.front();
  if (!row.megabytes_per_second) return {.name = "untitled latency test"};
  if (table.benchmark.format == Format::osu) {
    if (row.messages_per_second) return {.name = "osu_mbw_mr", .directions = 1, .sums_pairs = true};
    return {.name = "osu_bw or osu_bibw", .directions = 2, .is_guess = true};
  }
  if (row.messages_per_second)
    return {.name = "Uniband or Biband", .directions = 2, .sums_pairs = true, .is_guess = true};
  const Row& last = table.rows.back();
  double messages = usual_messages_per_time(table).value_or(1);
  if (table.rows.size() < 3 && last.bytes > 0U && last.time_us && last.megabytes_per_second)
    messages = last.megabytes_per_second->value * last.time_us->value / static_cast<double>(*last.bytes);
  if (messages > 3) return {.name = "Exchange", .messages_per_time = 4, .directions = 2};
  if (messages > 1.5) return {.name = "Sendrecv", .messages_per_time = 2, .directions = 2};
  return {.name = "PingPong or PingPing", .messages_per_time = 1, .directions = 1};
}

Counting counting_by_name(const Table& table) {
  Counting counting{table.benchmark.name};
  std::string name = formats::text::lower_case(counting.name);
  for (const std::string_view variant : {"specificsource", "anysource"}) {
    if (name.ends_with(variant)) name.resize(name.size() - variant.size());
  }
  // IMB-P2P has the same names, but prints a time and both rates, and sums them over all ranks.
  if (const Row& row = table.rows.front(); row.time_us && row.messages_per_second) {
    counting.sums_pairs = true;
    if (name == "pingpong" || name == "pingping") counting.directions = name == "pingpong" ? 1 : 2;
  } else if (const auto* known = std::ranges::find(known_benchmarks, name, &KnownBenchmark::name);
             known != known_benchmarks.end()) {
    counting.messages_per_time = known->messages_per_time;
    counting.directions = known->directions;
    counting.sums_pairs = known->sums_pairs;
  } else {
    counting.messages_per_time = usual_messages_per_time(table);
  }
  return counting;
}

}  // namespace

Counting counting_of(const Table& table) {
  Counting best = table.benchmark.name.empty() ? guessed_counting(table) : counting_by_name(table);
  if (table.benchmark.format != Format::imb) return best;
  // IMB's megabyte changed between versions, and the rows tell which one they use.
  const auto agreeing_rows = [&](const Counting& counting) {
    return std::ranges::count_if(table.rows, [&](const Row& row) { return rate_agrees(row, counting); });
  };
  for (const bool by_mean_time : {false, true}) {
    for (const double megabyte : {1e6, binary_megabyte}) {
      Counting other = best;
      other.by_mean_time = by_mean_time;
      other.megabyte = megabyte;
      if (agreeing_rows(other) > agreeing_rows(best)) best = other;
    }
  }
  return best;
}

std::optional<std::pair<double, double>> implied_rate(const Row& row, const Counting& counting) {
  if (!row.bytes) return std::nullopt;
  const double megabytes = static_cast<double>(*row.bytes) / counting.megabyte;
  if (const auto& messages = row.messages_per_second)
    return std::pair(megabytes * messages->low(), megabytes * messages->high());
  const auto& time = time_behind_rate(row, counting.by_mean_time);
  if (!time || time->value <= 0 || !counting.messages_per_time) return std::nullopt;
  const double moved = *counting.messages_per_time * megabytes * 1e6;
  return std::pair(moved / time->high(), moved / std::max(time->low(), time->value / 2));
}

bool rate_agrees(const Row& row, const Counting& counting) {
  const auto implied = implied_rate(row, counting);
  const auto& rate = row.megabytes_per_second;
  return !implied || !rate ||
         (rate->high() >= implied->first * (1 - arithmetic_slack) &&
          rate->low() <= implied->second * (1 + arithmetic_slack));
}

bool sends_empty_messages(const Table& table, const Counting& counting) {
  // Without a title: only collectives have a time for the slowest rank, and no rate.
  const Row& row = table.rows.front();
  if (table.benchmark.name.empty()) return !row.max_time_us || row.megabytes_per_second;
  const std::string name = formats::text::lower_case(counting.name);
  return std::ranges::none_of(
      formats::text::split("reduce gather scatter alltoall all-to-all bcast broadcast scan"),
      [&](std::string_view collective) { return formats::text::contains(name, collective); });
}

std::optional<std::uint32_t> pairs_of(const Table& table) {
  const auto& processes = table.benchmark.processes;
  return table.benchmark.pairs || !processes ? table.benchmark.pairs : std::max(*processes / 2, 1U);
}

std::string title_of(const Table& table, const Counting& counting) {
  const auto& benchmark = table.benchmark;
  std::string title = fmt::format("{}{}", benchmark.groups ? "Multi-" : "", counting.name);
  if (!benchmark.variant.empty()) title += fmt::format(" ({})", benchmark.variant);
  if (benchmark.pairs) return fmt::format("{}, {}", title, words::counted(*benchmark.pairs, "pair"));
  if (!benchmark.processes) return title;
  const std::string ranks = words::counted(*benchmark.processes, "rank");
  return benchmark.groups ? fmt::format("{}, {} x {}", title, *benchmark.groups, ranks)
                          : fmt::format("{}, {}", title, ranks);
}

}  // namespace mpiwhy::benchmarks
