#include "analyzer/benchmarks/diff.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <tuple>

#include "analyzer/model/words.hpp"
#include "formats/base/input_error.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::benchmarks {
namespace {

using formats::logs::Log;

bool same_rows(const Table& a, const Table& b) {
  const auto figures = [](const Row& row) {
    return std::tie(row.bytes, row.time_us, row.min_time_us, row.max_time_us, row.percentiles,
                    row.other_figures, row.megabytes_per_second, row.messages_per_second);
  };
  return std::ranges::equal(a.rows, b.rows, {}, figures, figures);
}

struct Measure {
  std::optional<double> Point::*member;
  const char* unit;
  double scale;
};

std::optional<BenchmarkChange> compared_by(const Measure& measure, const Curve& a, const Curve& b) {
  std::map<std::pair<std::optional<std::uint64_t>, std::optional<std::uint32_t>>, double> in_b;
  for (const Point& point : b.points) {
    if (const auto& value = point.*measure.member) in_b.emplace(std::pair(point.bytes, point.group), *value);
  }
  BenchmarkChange result{a.title, measure.unit};
  double sum_of_logs = 0;
  for (const Point& point : a.points) {
    const auto& value = point.*measure.member;
    const auto other = in_b.find({point.bytes, point.group});
    if (!value || other == in_b.end() || !a.is_measured(point)) continue;
    const double ratio = measure.member == &Point::seconds ? other->second / *value : *value / other->second;
    result.sizes.push_back({point.bytes, {*value * measure.scale, other->second * measure.scale}, ratio - 1});
    sum_of_logs += std::log(ratio);
  }
  if (result.sizes.empty()) return std::nullopt;
  result.change = std::expm1(sum_of_logs / static_cast<double>(result.sizes.size()));
  return result;
}

std::optional<BenchmarkChange> compared(const Curve& a, const Curve& b) {
  for (const Measure& measure :
       {Measure{&Point::seconds, "us", 1e6}, Measure{&Point::bytes_per_second, "MB/s", 1e-6},
        Measure{&Point::messages_per_second, "messages/s", 1}}) {
    if (auto change = compared_by(measure, a, b)) return change;
  }
  return std::nullopt;
}

// The size at which the slowest iterations or ranks changed most beside the average, if that is twofold.
std::optional<std::string> change_in_tail(const Curve& a, const Curve& b, const BenchmarkChange& means) {
  std::map<std::optional<std::uint64_t>, double> mean_ratios;
  for (const SizeChange& size : means.sizes) mean_ratios[size.bytes] = 1 + size.change;
  std::map<std::optional<std::uint64_t>, const Point*> in_b;
  for (const Point& point : b.points) in_b[point.bytes] = &point;
  std::optional<std::string> told;
  double most = 2;
  for (const Point& point : a.points) {
    if (!mean_ratios.contains(point.bytes)) continue;
    const std::vector<double>& others = in_b.at(point.bytes)->tails;
    for (std::size_t i = 0; i < std::min(point.tails.size(), others.size()); ++i) {
      const auto& [name, is_rate] = a.tails[i];
      const double before = point.tails[i], after = others[i];
      if (name != b.tails[i].name || before <= 0 || after <= 0) continue;
      const double excess = (is_rate ? before / after : after / before) / mean_ratios[point.bytes];
      if (std::max(excess, 1 / excess) < most) continue;
      most = std::max(excess, 1 / excess);
      told = fmt::format("The average hides the tail: in {} at {}, {} went from {:g} to {:g} {}.", a.title,
                         words::counted(point.bytes.value_or(0), "byte"), name, before, after,
                         is_rate ? "MB/s" : "us");
    }
  }
  return told;
}

// Whether two tables can be one benchmark, where a lost title leaves several names open ("PingPong or
// PingPing").
bool may_be_same_benchmark(const Curve& a, const Curve& b) {
  using formats::text::is_among;
  const auto only_times = [](const Curve& untitled, const Curve& other) {
    return untitled.benchmark.starts_with("untitled") && other.latency_s;
  };
  return a.benchmark == b.benchmark || is_among(a.benchmark, b.benchmark) ||
         is_among(b.benchmark, a.benchmark) || only_times(a, b) || only_times(b, a);
}

// Pairs of indices. Tables match by title and in order; a lone pair that is left may differ in its details.
std::vector<Both<std::size_t>> matched_tables(const CheckedLog& a, const CheckedLog& b,
                                              std::vector<std::string>& warnings) {
  std::map<std::string, std::deque<std::size_t>> waiting;
  for (std::size_t i = 0; i < b.curves.size(); ++i) waiting[b.curves[i].title].push_back(i);
  std::vector<Both<std::size_t>> matches;
  Both<std::vector<std::size_t>> left;
  for (std::size_t i = 0; i < a.curves.size(); ++i) {
    if (auto& candidates = waiting[a.curves[i].title]; candidates.empty()) {
      left.a.push_back(i);
    } else {
      matches.push_back({i, candidates.front()});
      candidates.pop_front();
    }
  }
  for (const auto& [title, indices] : waiting) left.b.insert(left.b.end(), indices.begin(), indices.end());
  if (left.a.size() == 1 && left.b.size() == 1 &&
      may_be_same_benchmark(a.curves[left.a[0]], b.curves[left.b[0]])) {
    matches.push_back({left.a[0], left.b[0]});
    warnings.push_back(fmt::format("'{}' is compared with '{}', which may not be the same test",
                                   a.curves[left.a[0]].title, b.curves[left.b[0]].title));
    return matches;
  }
  for (const auto& [log, indices] : {std::pair(&a, &left.a), std::pair(&b, &left.b)}) {
    std::vector<std::string> titles;
    for (const std::size_t i : *indices) titles.push_back(fmt::format("'{}'", log->curves[i].title));
    if (!titles.empty()) warnings.push_back(fmt::format("only {} has {}", log->name, words::list(titles)));
  }
  return matches;
}

void add_benchmark_differences(LogDiff& result, const Log& a, const Log& b) {
  const std::string &version_a = a.tables.front().benchmark.version,
                    &version_b = b.tables.front().benchmark.version;
  if (!version_a.empty() && !version_b.empty() && version_a != version_b)
    result.differences.push_back({"library", "benchmark version", version_a, version_b});
  if (!a.hosts.empty() && !b.hosts.empty() && a.hosts != b.hosts) {
    const auto listed = [](const Log& log) {
      return words::list(std::vector(log.hosts.begin(), log.hosts.end()));
    };
    result.differences.push_back({"placement", "hosts", listed(a), listed(b)});
  }
}

// A copy of a log is no repeat.
std::vector<const Log*> distinct(const std::vector<Log>& logs, std::vector<std::string>& warnings) {
  std::vector<const Log*> kept;
  for (const Log& log : logs) {
    const auto copied = std::ranges::find_if(kept, [&](const Log* one) { return diff(*one, log).identical; });
    if (copied == kept.end())
      kept.push_back(&log);
    else
      warnings.push_back(
          fmt::format("{} is the same data as {}, and is left out", log.name, (*copied)->name));
  }
  return kept;
}

// As multiples of the base's time: of each whole log, and of each of the base's benchmarks.
struct RelativeTimes {
  std::vector<double> whole;
  std::map<std::size_t, std::vector<double>> by_table;
};

RelativeTimes times_against(const Log& base, const std::vector<const Log*>& logs) {
  RelativeTimes times;
  for (const Log* log : logs) {
    const LogDiff one = diff(base, *log);
    times.whole.push_back(1 + one.change);
    for (const BenchmarkChange& benchmark : one.benchmarks)
      times.by_table[benchmark.table].push_back(1 + benchmark.change);
  }
  return times;
}

}  // namespace

double LogDiff::worst_change() const {
  if (benchmarks.empty()) return repeats.hides_change() ? 0 : change;
  const auto real_change = [](const BenchmarkChange& one) { return one.is_noise ? 0 : one.change; };
  return real_change(*std::ranges::max_element(benchmarks, {}, real_change));
}

LogDiff diff(const Log& a, const Log& b) {
  if (!a.namd_runs.empty() && !b.namd_runs.empty()) return diff_namd(a, b);
  const Both<CheckedLog> checked{check(a, {}), check(b, {})};
  LogDiff result{{a.name, b.name}, std::ranges::equal(a.tables, b.tables, same_rows)};
  for (const CheckedLog* log : {&checked.a, &checked.b}) {
    result.warnings.insert(result.warnings.end(), log->warnings.begin(), log->warnings.end());
    if (log->fault_count() > 0) {
      result.warnings.push_back(fmt::format("{} has {} that cannot be true; see mpiwhy check {}", log->name,
                                            words::counted(log->fault_count(), "figure"),
                                            words::shell_word(log->name)));
    }
  }
  double sum_of_logs = 0;
  for (const auto& match : matched_tables(checked.a, checked.b, result.warnings)) {
    const Curve &curve_a = checked.a.curves[match.a], &curve_b = checked.b.curves[match.b];
    auto change = compared(curve_a, curve_b);
    const std::size_t sizes = change ? change->sizes.size() : 0;
    if (const std::size_t most = std::max(curve_a.points.size(), curve_b.points.size()); sizes + 1 < most)
      result.warnings.push_back(
          fmt::format("{}: only {} of {} sizes have a figure in both logs", curve_a.title, sizes, most));
    if (!change) continue;
    change->table = match.a;
    if (const auto tail = change_in_tail(curve_a, curve_b, *change)) result.tails.push_back(*tail);
    sum_of_logs += std::log1p(change->change);
    result.benchmarks.push_back(std::move(*change));
  }
  if (result.benchmarks.empty()) {
    const auto first = [](const CheckedLog& log) {
      return log.curves.empty() ? "NAMD" : log.curves.front().title;
    };
    throw formats::InputError(
        b.name, fmt::format("has no benchmark and size in common with {} ({} against {})", a.name,
                            first(checked.b), first(checked.a)));
  }
  result.change = std::expm1(sum_of_logs / static_cast<double>(result.benchmarks.size()));
  add_benchmark_differences(result, a, b);
  return result;
}

LogDiff diff_of_repeats(const std::vector<Log>& a, const std::vector<Log>& b) {
  if (a.size() + b.size() == 2) return diff(a[0], b[0]);
  std::vector<std::string> warnings;
  const Both<std::vector<const Log*>> logs{distinct(a, warnings), distinct(b, warnings)};
  const Log& base = *logs.a[RepeatTimes::middle_of(times_against(a[0], logs.a).whole)];
  const Both<RelativeTimes> times{times_against(base, logs.a), times_against(base, logs.b)};
  LogDiff result = diff(base, *logs.b[RepeatTimes::middle_of(times.b.whole)]);
  result.repeats = {times.a.whole, times.b.whole};
  for (BenchmarkChange& one : result.benchmarks)
    one.is_noise = RepeatTimes{times.a.by_table.at(one.table), times.b.by_table.at(one.table)}.hides_change();
  result.warnings.insert(result.warnings.end(), warnings.begin(), warnings.end());
  return result;
}

}  // namespace mpiwhy::benchmarks
