#include "analyzer/compare/timed_scaling.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/benchmarks/namd.hpp"
#include "analyzer/model/words.hpp"
#include "formats/base/input_error.hpp"
#include "formats/base/statistics.hpp"

namespace mpiwhy::compare {
namespace {

// "2x4" is hosts x ranks per host, or ranks x threads in a table without hosts.
std::string layout_name(const Layout& layout) {
  const std::string threads = layout.threads ? fmt::format("x{}", *layout.threads) : "";
  if (!layout.ranks)
    return words::counted(layout.hosts.value_or(1), "host") +
           (threads.empty() ? "" : fmt::format(", {} threads", threads.substr(1)));
  if (!layout.hosts)
    return layout.threads ? fmt::format("{}{}", *layout.ranks, threads)
                          : words::counted(*layout.ranks, "rank");
  if (*layout.ranks % *layout.hosts != 0)
    return fmt::format("{}{} on {} hosts", *layout.ranks, threads, *layout.hosts);
  return fmt::format("{}x{}{}", *layout.hosts, *layout.ranks / *layout.hosts, threads);
}

std::vector<TimedRun> runs_of(const Timings& timings) {
  std::map<Layout, std::vector<double>> repeats;
  std::vector<TimedRun> runs;
  for (const auto& [layout, value] : timings.rows) {
    if (!repeats.contains(layout))
      runs.push_back({{layout_name(layout),
                       static_cast<double>(layout.cores.value_or(layout.hosts.value_or(1))), layout.hosts},
                      layout});
    repeats[layout].push_back(value);
  }
  for (TimedRun& run : runs) {
    const std::vector<double>& values = repeats[run.counts];

    run.repeats = values.size();
    run.value = median(values);
    run.least = std::ranges::min(values);
    run.greatest = std::ranges::max(values);
    run.cost = timings.is_rate ? 1 / run.value : run.value;
  }
  return runs;
}

void find_twins(std::vector<TimedRun>& runs) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> on_fewest_hosts;
  const auto key = [](const TimedRun& run) {
    return std::pair(run.counts.ranks.value_or(0), run.counts.cores.value_or(0));
  };
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!runs[i].counts.ranks || !runs[i].counts.hosts) continue;
    std::size_t& known = on_fewest_hosts.emplace(key(runs[i]), i).first->second;
    if (runs[i].counts.hosts < runs[known].counts.hosts) known = i;
  }
  for (TimedRun& run : runs) {
    const auto twin = on_fewest_hosts.find(key(run));
    if (twin != on_fewest_hosts.end() && runs[twin->second].counts.hosts < run.counts.hosts)
      run.twin = twin->second;
  }
}

// Efficiency changes steadily with the size. Layouts of one size may differ for a reason, so they are not
// judged.
void find_outliers(std::vector<TimedRun>& runs) {
  constexpr double far_off = 1.5;
  std::map<double, std::vector<TimedRun*>> by_size;
  for (TimedRun& run : runs) by_size[run.size].push_back(&run);
  for (auto size = std::next(by_size.begin()); size != by_size.end() && std::next(size) != by_size.end();
       ++size) {
    std::vector<TimedRun*> around = std::prev(size)->second;
    std::ranges::copy(std::next(size)->second, std::back_inserter(around));
    const auto [least, most] = std::ranges::minmax(around, {}, &TimedRun::efficiency);
    TimedRun& run = *size->second[0];
    run.is_outlier = size->second.size() == 1 && (run.efficiency * far_off < least->efficiency ||
                                                  run.efficiency > far_off * most->efficiency);
  }
}

// Only a run with the same cores on fewer hosts shows what the network costs.
std::optional<Finding> network_finding(const TimedScaling& scaling, const TimedRun& run) {
  if (!run.twin) return std::nullopt;
  const TimedRun& twin = scaling.runs[*run.twin];
  const double cost = scaling.cost_of_hosts(run);
  const bool repeats_overlap = run.least <= twin.greatest && twin.least <= run.greatest;
  if (repeats_overlap || cost < usual_noise * twin.cost || cost < least_finding_share * std::abs(run.loss))
    return std::nullopt;
  const std::string hosts = words::counted(twin.counts.hosts.value_or(1), "host");
  const double seconds = scaling.is_rate ? unknown_seconds : cost;
  return Finding{
      .cause = Cause::network,
      .seconds = seconds,
      .basis = Basis::modelled,
      .parts = {{.seconds = seconds, .basis = Basis::modelled}},
      .evidence = fmt::format("The same {} give {} on {} and {} on {}. That points to the network, though a "
                              "slower host would look the same.",
                              words::counted(run.counts.cores.value_or(1), "core"), scaling.shown(twin.value),
                              hosts, scaling.shown(run.value), run.counts.hosts.value_or(1)),
      .advice = fmt::format("{} on {}. To learn whether latency or bandwidth is short, record both runs.",
                            scaling.runs[scaling.fastest].counts.hosts > twin.counts.hosts
                                ? "With this many cores, stay"
                                : "Keep the job",
                            hosts),
      .inferred = true};
}

std::optional<double> fitted_serial_fraction(const TimedScaling& scaling) {
  const TimedRun &base = scaling.runs[scaling.base], &fastest = scaling.runs[scaling.fastest];
  double products = 0;
  double squares = 0;
  for (const TimedRun& run : scaling.runs) {
    if (run.size > fastest.size || run.twin || run.is_outlier) continue;
    const double spread_part = 1 - base.size / run.size;
    products += spread_part * run.loss / base.cost;
    squares += spread_part * spread_part;
  }
  if (squares == 0 || scaling.weak) return std::nullopt;
  // A fit that would cap the speedup below a measured one does not describe this job.
  return products / squares * fastest.speedup > 1 ? fastest.serial_fraction : products / squares;
}

}  // namespace

std::string TimedScaling::shown(double value) const {
  if (is_rate) return fmt::format("{:.6g} {}", value, measure);
  return value >= 100 ? fmt::format("{:g} s", std::round(value * 10) / 10) : words::seconds(value);
}

Timings timings_of(const std::vector<formats::logs::Log>& namd_logs) {
  Timings timings{
      namd_logs.size() == 1 ? namd_logs.front().name : words::counted(namd_logs.size(), "NAMD log"),
      "time per step"};
  std::vector<benchmarks::NamdRun> runs;
  std::vector<const std::string*> names;
  for (const auto& log : namd_logs) {
    timings.warnings.insert(timings.warnings.end(), log.warnings.begin(), log.warnings.end());
    if (log.namd_runs.empty()) throw formats::InputError(log.name, "is no NAMD log");
    runs.insert(runs.end(), log.namd_runs.begin(), log.namd_runs.end());
    names.resize(runs.size(), &log.name);
  }
  const auto seconds = benchmarks::steady_step_seconds(runs);
  const bool all_have_hosts =
      std::ranges::all_of(runs, [](const auto& run) { return run.hosts.has_value(); });
  std::set<std::uint32_t> atoms;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto& run = runs[i];
    const auto& step = seconds[i];
    if (!step) throw formats::InputError(*names[i], "has no Benchmark or TIMING line");
    if (!run.cpus)
      throw formats::InputError(*names[i], "does not say how many CPUs ran; keep its 'Benchmark time' lines");
    if (run.atoms) atoms.insert(*run.atoms);
    timings.rows.push_back(
        {{run.cpus, all_have_hosts ? run.hosts : std::nullopt, std::nullopt, run.cpus}, *step});
  }
  if (atoms.size() > 1) {
    timings.warnings.push_back(
        fmt::format("the logs simulate from {} to {} atoms, which only makes sense with --weak",
                    words::number(*atoms.begin()), words::number(*atoms.rbegin())));
  }
  return timings;
}

TimedScaling scaling_of(const Timings& timings, bool weak) {
  TimedScaling scaling{timings.name, timings.measure, timings.is_rate, weak || timings.is_weak,
                       runs_of(timings)};
  scaling.warnings = timings.warnings;
  auto& runs = scaling.runs;
  if (runs.size() < 2) {
    throw formats::InputError(timings.name,
                              fmt::format("every run has the same size ({}), and scaling needs at least two; "
                                          "mpiwhy diff compares two runs of one size",
                                          runs.front().layout));
  }
  for (const TimedRun& run : runs) {
    if (run.greatest >= 2 * run.least)
      scaling.warnings.push_back(
          fmt::format("the {} results for {} are taken as repeats, but range from {} to {}; if they are "
                      "different cases, choose one with --where",
                      run.repeats, run.layout, scaling.shown(run.least), scaling.shown(run.greatest)));
  }
  if (weak && timings.is_rate)
    scaling.warnings.push_back(
        fmt::format("with --weak, '{}' is taken to stay constant when scaling is perfect; for a total over "
                    "all ranks, leave --weak out",
                    timings.measure));
  const auto smallness = [](const TimedRun& run) {
    return std::tuple(run.counts.ranks, run.size, run.counts.hosts);
  };
  scaling.base = std::ranges::min_element(runs, {}, smallness) - runs.begin();
  scaling.fastest =
      std::ranges::min_element(runs, {}, [](const TimedRun& run) { return std::pair(run.cost, run.size); }) -
      runs.begin();
  const TimedRun base = runs[scaling.base];
  for (TimedRun& run : runs) {
    const double growth = run.size / base.size;
    run.compare_with(base, scaling.weak);
    if (growth > 1 && !scaling.weak) run.serial_fraction = (1 / run.speedup - 1 / growth) / (1 - 1 / growth);
  }
  find_twins(runs);
  find_outliers(runs);
  for (TimedRun& run : runs) {
    if (const auto finding = network_finding(scaling, run)) run.findings.push_back(*finding);
  }
  scaling.serial_fraction = fitted_serial_fraction(scaling);
  return scaling;
}

}  // namespace mpiwhy::compare
