#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/benchmarks/diff.hpp"
#include "analyzer/benchmarks/namd.hpp"
#include "analyzer/model/words.hpp"
#include "formats/base/input_error.hpp"

namespace mpiwhy::benchmarks {
namespace {

bool same_timings(const NamdRun& a, const NamdRun& b) {
  const auto step = &formats::logs::NamdSpeed::step_s;
  return a.wall_s == b.wall_s && a.timings == b.timings &&
         std::ranges::equal(a.speeds, b.speeds, {}, step, step);
}

std::optional<double> steps_of(const NamdRun& run) {
  return run.timings.empty() ? std::nullopt : std::optional(run.timings.back().step - run.first_step);
}

void add_namd_differences(LogDiff& result, const NamdRun& a, const NamdRun& b) {
  const auto compare = [&](const char* kind, const char* name, const std::string& in_a,
                           const std::string& in_b) {
    if (!in_a.empty() && !in_b.empty() && in_a != in_b)
      result.differences.push_back({kind, name, in_a, in_b});
  };
  const auto shown = [](const auto& value) { return value ? fmt::format("{}", *value) : ""; };
  compare("placement", "CPUs", shown(a.cpus), shown(b.cpus));
  compare("placement", "processes", shown(a.processes), shown(b.processes));
  compare("placement", "hosts", shown(a.hosts), shown(b.hosts));
  compare("library", "NAMD version", a.version, b.version);
  compare("library", "NAMD build", a.platform, b.platform);
  compare("library", "Charm++ version", a.charm_version, b.charm_version);
  compare("library", "MPI standard", a.mpi_standard, b.mpi_standard);
  compare("environment", "timestep in fs", shown(a.timestep_fs), shown(b.timestep_fs));
  if (a.atoms && b.atoms && a.atoms != b.atoms) {
    result.warnings.push_back(fmt::format("the runs are not comparable: they simulate {} and {} atoms",
                                          words::number(*a.atoms), words::number(*b.atoms)));
  }
}

void add_startup_finding(LogDiff& result, const NamdChange& change) {
  const auto& [a, b] = change.startup_s;
  if (!a || !b || !result.delta_s || !change.wall_s.a) return;
  const double seconds = *b - *a;
  if (seconds * *result.delta_s <= 0 || std::abs(seconds) < least_finding_share * std::abs(*result.delta_s))
    return;
  result.findings.push_back(
      {.cause = Cause::startup,
       .seconds = seconds,
       .parts = {{.seconds = seconds}},
       .evidence = fmt::format("NAMD finished its start-up after {} in A and {} in B. That covers launching, "
                               "MPI_Init and reading the input, which the log does not tell apart.",
                               words::seconds(*a), words::seconds(*b)),
       .advice = "Record both runs with `mpiwhy record`, and compare the traces with `mpiwhy diff`.",
       .inferred = true});
}

}  // namespace

LogDiff diff_namd(const formats::logs::Log& a, const formats::logs::Log& b) {
  const std::array runs = {a.namd_runs.back(), b.namd_runs.back()};
  const auto& [run_a, run_b] = runs;
  LogDiff result{{a.name, b.name}, same_timings(run_a, run_b)};
  for (const auto* log : {&a, &b}) {
    result.warnings.insert(result.warnings.end(), log->warnings.begin(), log->warnings.end());
    if (log->namd_runs.size() > 1)
      result.warnings.push_back(
          fmt::format("{} holds {} runs; the last one is compared", log->name, log->namd_runs.size()));
  }
  const auto step_s = steady_step_seconds(runs);
  NamdChange change{
      {}, {run_a.startup_s, run_b.startup_s}, {step_s[0], step_s[1]}, {steps_of(run_a), steps_of(run_b)}};
  const bool both_timed = change.steps.a && change.steps.b;
  if (both_timed && change.steps.a != change.steps.b) {
    result.warnings.push_back(
        fmt::format("the runs have {:.0f} and {:.0f} steps, so only the time per step is compared",
                    *change.steps.a, *change.steps.b));
  } else if (run_a.wall_s && run_b.wall_s) {
    change.wall_s = {run_a.wall_s, run_b.wall_s};
    if (!both_timed)
      result.warnings.emplace_back("without TIMING lines, the logs do not show that both ran as many steps");
  } else if (both_timed) {
    // A TIMING line's clock starts at the first step.
    const bool with_startup = run_a.startup_s && run_b.startup_s;
    change.wall_s = {run_a.timings.back().wall_s + (with_startup ? *run_a.startup_s : 0),
                     run_b.timings.back().wall_s + (with_startup ? *run_b.startup_s : 0)};
  }
  if (change.wall_s.a && change.wall_s.b) {
    result.delta_s = *change.wall_s.b - *change.wall_s.a;
    result.change = *change.wall_s.b / *change.wall_s.a - 1;
    if (both_timed) change.stepping_delta_s = run_b.timings.back().wall_s - run_a.timings.back().wall_s;
  } else if (change.step_s.a && change.step_s.b) {
    result.change = *change.step_s.b / *change.step_s.a - 1;
  } else {
    throw formats::InputError(change.step_s.a ? b.name : a.name,
                              "has no Benchmark or TIMING line to compare");
  }
  add_namd_differences(result, run_a, run_b);
  add_startup_finding(result, change);
  result.namd = change;
  return result;
}

}  // namespace mpiwhy::benchmarks
