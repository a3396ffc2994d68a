#include "analyzer/experiments/side_by_side.hpp"

#include <fmt/ranges.h>

#include "analyzer/experiments/room_for_copies.hpp"
#include "analyzer/model/cores.hpp"
#include "analyzer/model/words.hpp"
#include "formats/base/statistics.hpp"

namespace mpiwhy::experiments {
namespace {

// Each launcher would bind its copy to the first cores. So the copies share out those that `fuller` had.
std::vector<std::vector<std::string>> bindings_like(const Run& fuller, std::size_t copies) {
  const Job& job = *fuller.job;
  std::map<std::uint32_t, std::set<std::uint32_t>> by_core;
  for (const Process& process : job.ranks) {
    if (process.host != 0 || !process.reach) continue;
    for (const std::uint32_t cpu : process.reach->cpus) by_core[job.hosts[0].core_of(cpu)].insert(cpu);
  }
  std::vector<std::set<std::uint32_t>> shares(copies);
  std::size_t next = 0;
  for (const auto& [core, cpus] : by_core) {
    for (std::size_t copy = 0; copy < copies; ++copy) {
      if (by_core.size() < cores_per_host(fuller) || copy == next * copies / by_core.size())
        shares[copy].insert(cpus.begin(), cpus.end());
    }
    ++next;
  }
  std::vector<std::vector<std::string>> wrappers(copies);
  for (std::size_t copy = 0; copy < copies && !by_core.empty(); ++copy)
    wrappers[copy] = {"taskset", "-c", fmt::to_string(fmt::join(shares[copy], ","))};
  return wrappers;
}

// The mean copy's computing.
std::optional<double> run_copies(Runner& runner, const SweepRun& smallest, const Run& base, const Run& fuller,
                                 std::size_t copies) {
  const bool is_srun = smallest.job.launcher().kind == LauncherKind::srun;
  Fix fix;
  if (is_srun) {
    // Each step gets CPUs of its own, and shares the job's memory. By default the first would take it all.
    fix.launcher_args = {"--exact"};
    if (!smallest.job.option("mem mem-per-cpu mem-per-gpu")) fix.launcher_args.emplace_back("--mem=0");
  } else {
    smallest.job.launcher().ask(fix, launch::LaunchSetting::unbind);
  }
  const auto wrappers =
      is_srun ? std::vector<std::vector<std::string>>(copies) : bindings_like(fuller, copies);
  double computing = 0;
  for (const Runner::Attempt& attempt : runner.attempt_together(
           smallest.job.with(fix), {fmt::format("{}-times-{}", copies, smallest.layout), smallest.wanted},
           wrappers)) {
    std::string failure = attempt.outcome.failure;
    if (attempt.run && std::ranges::any_of(compare::differences_in_work(std::vector{&base, &*attempt.run},
                                                                        runner.options.work_rules),
                                           &compare::WorkDifference::has_value))
      failure = "did other work than it does alone";
    if (!failure.empty()) {
      runner.warnings.push_back(
          fmt::format("A copy of {} side by side {}; see {}", smallest.layout, failure, attempt.log));
      return std::nullopt;
    }
    computing += computing_of(*attempt.run) / static_cast<double>(copies);
  }
  return computing;
}

}  // namespace

std::vector<SideBySide> run_side_by_side(Runner& runner, const Swept& swept,
                                         const compare::Scaling& scaling) {
  const SweepRun& smallest = *swept.planned[scaling.base];
  const Run& base = scaling.runs[scaling.base].run;
  std::map<std::size_t, const compare::ScaledRun*> open;
  for (const compare::ScaledRun& scaled : scaling.runs) {
    if (scaled.speaks_for_layout && scaled.wants_copies > 0) open.emplace(scaled.wants_copies, &scaled);
  }
  const auto repeats = std::ranges::count(swept.planned, smallest.layout, &SweepRun::layout);
  std::vector<SideBySide> results;
  for (const auto& [copies, fuller] : open) {
    const std::filesystem::path note =
        runner.options.folder / fmt::format(".{}-times-{}", copies, smallest.layout);
    if (const double noted = std::atof(contents_of(note).c_str()); noted > 0 && !swept.has_new_runs) {
      results.push_back({copies, noted});
      continue;
    }
    std::filesystem::remove(note);
    const std::string plan = fmt::format("{} copies of {} side by side", copies, smallest.layout);
    if (const auto obstacle = obstacle_to_copies(runner, smallest, base, fuller->run, copies)) {
      runner.warnings.push_back(
          fmt::format("{} would tell why {} computes for so long, but {}.", plan, fuller->layout, *obstacle));
      continue;
    }
    if (runner.supervisor.interruption() != 0) break;
    runner.options.tell(fmt::format("The traces do not show why {} computes for so long. Running {}, {}.",
                                    fuller->layout, plan, words::counted(repeats, "time")));
    std::vector<double> times;
    while (std::ssize(times) < repeats) {
      const auto computing = run_copies(runner, smallest, base, fuller->run, copies);
      if (!computing) return results;
      times.push_back(*computing);
    }
    results.push_back({copies, median(times)});
    overwrite(note, fmt::to_string(results.back().computing));
  }
  return results;
}

}  // namespace mpiwhy::experiments
