#include "analyzer/benchmarks/check.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

#include "analyzer/benchmarks/faults.hpp"
#include "analyzer/benchmarks/namd.hpp"
#include "analyzer/model/words.hpp"

namespace mpiwhy::benchmarks {
namespace {

Point point_of(const Row& row, const Counting& counting) {
  Point point{row.bytes, row.group};
  if (row.time_us && row.time_us->value > 0) point.seconds = row.time_us->value / 1e6;
  point.tails = row.percentiles;
  if (row.max_time_us) point.tails.push_back(row.max_time_us->value);
  if (row.megabytes_per_second && row.megabytes_per_second->value > 0)
    point.bytes_per_second = row.megabytes_per_second->value * counting.megabyte;
  if (row.messages_per_second && row.messages_per_second->value > 0)
    point.messages_per_second = row.messages_per_second->value;
  // A latency test between two ranks gives a rate too.
  if (!row.megabytes_per_second && counting.directions && point.seconds && row.bytes > 0U)
    point.bytes_per_second = static_cast<double>(*row.bytes) / *point.seconds;
  return point;
}

void add_headline_figures(Curve& curve) {
  for (const Point& point : curve.points) {
    if (point.seconds && !curve.latency_s && curve.is_measured(point)) {
      curve.latency_s = point.seconds;
      curve.latency_bytes = point.bytes;
    }
    if (point.bytes_per_second > curve.peak_bytes_per_second) {
      curve.peak_bytes_per_second = point.bytes_per_second;
      curve.peak_bytes = point.bytes;
    }
  }
}

void add_cliffs(Curve& curve) {
  // At a steady time a doubled size doubles the rate, so to halve it the time must grow fourfold.
  constexpr double least_fall = 2;
  std::map<std::optional<std::uint32_t>, std::pair<std::uint64_t, double>> previous;  // by group
  for (const Point& point : curve.points) {
    const std::uint64_t bytes = point.bytes.value_or(0);
    const double rate =
        point.bytes_per_second.value_or(point.seconds ? static_cast<double>(bytes) / *point.seconds : 0);
    if (point.faulty || rate == 0) continue;
    const auto [smaller, its_rate] = std::exchange(previous[point.group], {bytes, rate});
    if (its_rate < least_fall * rate || smaller == bytes) continue;
    curve.notes.push_back(
        {"cliff", bytes,
         fmt::format("In {} the rate falls {:.1f}-fold from {} to {} bytes. MPI may change its "
                     "protocol or algorithm there, as at the eager limit, or the data may outgrow a "
                     "cache. Run it again: a fall that moves is noise.",
                     curve.title, its_rate / rate, words::number(smaller), words::number(bytes))});
  }
}

void add_long_tails(Curve& curve) {
  // Ranks wait for each other, so that a few times the usual is common.
  constexpr double least_ratio = 10;
  const std::size_t median =
      std::ranges::find(curve.tails, "P50", &formats::logs::Percentile::name) - curve.tails.begin();
  const bool has_median = median < curve.tails.size();
  for (const Point& point : curve.points) {
    if (point.tails.empty() || !point.seconds || !curve.is_measured(point)) continue;
    const double usual = has_median ? point.tails[median] : *point.seconds * 1e6;
    const auto tail = std::ranges::max_element(point.tails);
    if (usual <= 0 || *tail < least_ratio * usual) continue;
    curve.notes.push_back(
        {"tail", point.bytes.value_or(0),
         fmt::format(
             "In {} at {}, {} is {:.3g} times the {}: {:g} against {:g} us. Other work, a busy network or "
             "one slow host may do that; a job that synchronizes often waits for the slowest.",
             curve.title, words::counted(point.bytes.value_or(0), "byte"),
             curve.tails[tail - point.tails.begin()].name, *tail / usual, has_median ? "median" : "average",
             *tail, usual)});
  }
}

Curve checked_table(const Table& table, const Network& network, std::size_t logged_hosts,
                    std::string& warning) {
  const Counting counting = counting_of(table);
  const auto limit = link_limit(table, counting, network, logged_hosts, warning);
  const auto overflow = overflows(table, counting);
  Curve curve{counting.name, title_of(table, counting)};
  curve.tails = table.percentiles;
  if (table.rows[0].max_time_us) curve.tails.push_back({"the maximum latency"});
  curve.sends_empty_messages = sends_empty_messages(table, counting);
  if (limit) curve.limit_bytes_per_second = limit->bytes_per_second;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    Row row = table.rows[i];
    const std::size_t faults_before = curve.faults.size();
    if (const auto& fault = overflow[i]) {
      curve.faults.push_back(*fault);
      row.megabytes_per_second = {fault->proper.value_or(0), 0};
      row.messages_per_second.reset();
    } else if (const auto mismatch = inconsistency(row, counting)) {
      curve.faults.push_back(*mismatch);
    }
    if (const auto fault = limit ? excess(row, counting, *limit) : std::nullopt)
      curve.faults.push_back(*fault);
    curve.points.push_back(point_of(row, counting));
    curve.points.back().faulty = curve.faults.size() > faults_before;
  }
  std::set<std::optional<std::uint64_t>> failed;
  for (const auto& [line, bytes] : table.failures) {
    curve.faults.push_back(
        {.kind = FaultKind::validation,
         .line = line,
         .bytes = bytes,
         .explanation = "The benchmark checked the data that arrived, and it was wrong. Until that is cured, "
                        "no time or rate of this run counts, and programs may compute wrong results. Show "
                        "the log to the cluster's admins."});
    failed.insert(bytes);
  }
  for (Point& point : curve.points) point.faulty = point.faulty || failed.contains(point.bytes);
  add_cliffs(curve);
  add_long_tails(curve);
  add_headline_figures(curve);
  return curve;
}

}  // namespace

std::size_t CheckedLog::fault_count() const {
  std::size_t count = 0;
  for (const Curve& curve : curves) count += curve.faults.size();
  for (const CheckedNamdRun& run : namd_runs) count += run.faults.size();
  return count;
}

CheckedLog check(const formats::logs::Log& log, const Network& network) {
  CheckedLog checked{log.name, log.format(), log.row_count(), {}, {}, log.warnings};
  std::set<std::string> said = {""};
  for (const Table& table : log.tables) {
    std::string warning;
    checked.curves.push_back(checked_table(table, network, log.hosts.size(), warning));
    if (said.insert(warning).second) checked.warnings.push_back(fmt::format("{}: {}", log.name, warning));
  }
  for (const NamdRun& run : log.namd_runs) checked.namd_runs.push_back({run, inconsistencies(run)});
  return checked;
}

}  // namespace mpiwhy::benchmarks
