#include "analyzer/benchmarks/namd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/base/statistics.hpp"

namespace mpiwhy::benchmarks {
namespace {

using formats::logs::NamdSpeed;

// A step of 1 fs that takes 1 s gives this many ns a day.
constexpr double ns_per_day_at_unit_speed = 86400 / 1e6;

// The first lines come before load balancing, or during minimization.
std::optional<double> median_of_later_half(const std::vector<double>& values) {
  if (values.empty()) return std::nullopt;
  return median({values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2), values.end()});
}

std::optional<double> by_timings(const NamdRun& run) {
  std::vector<double> values;
  values.reserve(run.timings.size());
  for (const auto& timing : run.timings) values.push_back(timing.step_s);
  return median_of_later_half(values);
}

std::optional<double> by_benchmark_lines(const NamdRun& run) {
  const bool only_initial = std::ranges::all_of(run.speeds, &NamdSpeed::initial);
  std::vector<double> values;
  for (const NamdSpeed& speed : run.speeds) {
    if (only_initial || !speed.initial) values.push_back(speed.step_s);
  }
  return median_of_later_half(values);
}

// The timestep in fs that makes the line's two figures agree.
std::optional<double> implied_timestep(const NamdSpeed& speed) {
  if (!speed.printed_speed || speed.printed_speed->value <= 0) return std::nullopt;
  const double printed = speed.printed_speed->value;
  return (speed.in_days_per_ns ? 1 / printed : printed) * speed.step_s / ns_per_day_at_unit_speed;
}

std::optional<double> usual_timestep(const NamdRun& run) {
  std::vector<double> timesteps;
  for (const NamdSpeed& speed : run.speeds) {
    if (const auto timestep = implied_timestep(speed)) timesteps.push_back(*timestep);
  }
  // An odd number, so that the median is one line's own.
  if (timesteps.size() % 2 == 0 && !timesteps.empty()) timesteps.pop_back();
  return timesteps.empty() ? std::nullopt : std::optional(median(timesteps));
}

}  // namespace

std::vector<std::optional<double>> steady_step_seconds(std::span<const NamdRun> runs) {
  const bool all_have_timings =
      std::ranges::none_of(runs, [](const NamdRun& run) { return run.timings.empty(); });
  std::vector<std::optional<double>> seconds;
  for (const NamdRun& run : runs)
    seconds.push_back(all_have_timings || run.speeds.empty() ? by_timings(run) : by_benchmark_lines(run));
  return seconds;
}

std::optional<double> ns_per_day(const NamdRun& run, double step_seconds) {
  const auto timestep = run.timestep_fs ? run.timestep_fs : usual_timestep(run);
  return timestep ? std::optional(*timestep * ns_per_day_at_unit_speed / step_seconds) : std::nullopt;
}

std::vector<Fault> inconsistencies(const NamdRun& run) {
  // Without the log's head, the lines may come from several runs: only a figure that fits no usual timestep
  // is odd.
  const auto is_usual = [](double fs) {
    return fs < 10 && std::abs(fs * 2 - std::round(fs * 2)) < 1e-3 * fs;
  };
  const auto usual = usual_timestep(run);
  std::vector<Fault> faults;
  for (const NamdSpeed& speed : run.speeds) {
    const auto implied = implied_timestep(speed);
    const auto timestep = speed.timestep_fs ? speed.timestep_fs : usual;
    if (!implied || !timestep || !speed.printed_speed) continue;
    if (!speed.timestep_fs && run.speeds.size() < 3 && is_usual(*implied)) continue;
    const auto& printed = *speed.printed_speed;
    const double slack = 0.01 + 2 * (printed.rounding / printed.value + speed.step_rounding_s / speed.step_s);
    if (std::abs(*implied / *timestep - 1) <= slack) continue;
    const double ratio = speed.in_days_per_ns ? *implied / *timestep : *timestep / *implied;
    faults.push_back(
        {FaultKind::inconsistent, speed.line, std::nullopt, printed.value,
         speed.in_days_per_ns ? "days/ns" : "ns/day", printed.value * ratio,
         fmt::format("At the timestep of {:.3g} fs that {}, the line's seconds per step give another speed. "
                     "The log was edited, or pieced together from several runs.",
                     *timestep, speed.timestep_fs ? "the log states" : "the other lines imply")});
  }
  return faults;
}

}  // namespace mpiwhy::benchmarks
