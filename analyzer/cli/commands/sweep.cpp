#include "analyzer/experiments/sweep.hpp"

#include <fmt/format.h>

#include "analyzer/cli/commands/command.hpp"
#include "analyzer/cli/commands/repeated_runs.hpp"
#include "analyzer/cli/quantities.hpp"
#include "analyzer/cli/sink.hpp"
#include "analyzer/compare/scaling.hpp"
#include "analyzer/experiments/side_by_side.hpp"
#include "analyzer/model/words.hpp"
#include "formats/base/input_error.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::commands {
namespace {

constexpr const char* sweep_folder = "mpiwhy-sweep";
constexpr std::uint32_t usual_repeats = 3, most_repeats = 1000;

cli::Syntax sweep_syntax() {
  return {
      .command = "mpiwhy sweep",
      .arguments = "[--] LAUNCHER... PROGRAM...",
      .about =
          "Runs a job on each layout, and says which to ask for and why the others lose time.\n"
          "Where the traces leave that open, it also runs copies of the smallest layout side by side.\n"
          "Each run works in a copy of this folder. After an interrupt, the same command goes on.",
      .options = with_bench_options(
          {{"layouts", "LIST", "hosts x ranks per host [x threads], such as 1x2,1x4,2x4"},
           {"hosts", "LIST", "the hosts to use; by default the launcher's"},
           {"repeats", "N", fmt::format("runs of each layout; default {}", usual_repeats)},
           {"extrapolate", "LIST", "also predict these rank counts, such as 256,512"},
           {"sbatch", "FILE", "write a Slurm script that runs this sweep, and run nothing"},
           cli::all_option()},
          sweep_folder),
      .examples = {"mpiwhy sweep --layouts 1x2,1x4,2x4 --hosts a,b -- mpirun ./app input.dat",
                   "mpiwhy sweep --layouts 1x64,2x64,4x64 --sbatch sweep.sh -- srun ./app",
                   "mpiwhy sweep --layouts 1x4,1x8 --prepare './decompose $MPIWHY_RANKS' -- mpirun ./app"},
      .most_arguments = cli::any_number,
      .runs_a_command = true};
}

std::vector<launch::Layout> layouts_in(const cli::CommandLine& line) {
  constexpr double most_cores = 1 << 24;
  const std::string typed = line.value("layouts").value_or("");
  const auto refusal = [&] {
    return UsageError(
        fmt::format("--layouts needs hosts x ranks per host, such as 1x2,1x4,2x4, not '{}'", typed));
  };
  std::vector<launch::Layout> layouts;
  for (const std::string_view text : formats::text::split(typed, ", ")) {
    std::vector<std::uint32_t> counts;
    double cores = 1;
    for (const std::string_view part : formats::text::split(text, "xX"))
      cores *= counts.emplace_back(formats::text::to_count(part).value_or(0));
    if (counts.size() < 2 || counts.size() > 3 || cores == 0 || cores > most_cores) throw refusal();
    const launch::Layout layout{counts[0], counts[1],
                                counts.size() > 2 ? std::optional(counts[2]) : std::nullopt};
    if (std::ranges::count(layouts, layout) == 0) layouts.push_back(layout);
  }
  if (layouts.empty()) throw refusal();
  return layouts;
}

std::vector<std::string> hosts_in(const cli::CommandLine& line, std::span<const launch::Layout> layouts) {
  const std::string typed = line.value("hosts").value_or("");
  const std::vector<std::string_view> names = formats::text::split(typed, ", ");
  const std::uint32_t needed = std::ranges::max(layouts, {}, &launch::Layout::hosts).hosts;
  if (line.has("hosts") && names.size() < needed)
    throw UsageError(
        fmt::format("--hosts names {}, and a layout needs {}", words::counted(names.size(), "host"), needed));
  return {names.begin(), names.end()};
}

void write_batch_script(cli::CommandLine line, const launch::JobCommand& job,
                        std::span<const launch::Layout> layouts) {
  const std::string path = line.options.extract("sbatch").mapped();
  if (experiments::is_taken(path)) throw formats::InputError(path, "is there already; choose another name");
  std::vector<std::string> command{std::filesystem::read_symlink("/proc/self/exe"), "sweep"};
  if (line.value("prepare") == "") line.options.erase("prepare");
  for (const auto& [name, value] : line.options)
    command.push_back(fmt::format("--{}{}{}", name, value.empty() ? "" : "=", value));
  command.emplace_back("--");
  command.insert(command.end(), line.arguments.begin(), line.arguments.end());
  cli::Sink file(path);
  std::error_code unknown;
  const bool reads_file = std::filesystem::is_regular_file("/dev/stdin", unknown);
  file.write(experiments::batch_script(job, layouts, command,
                                       reads_file ? std::filesystem::read_symlink("/proc/self/fd/0") : ""));
  file.close();
  cli::print_error(
      fmt::format("wrote {0}. Add your site's options to it, and then: sbatch {0}", words::shell_word(path)));
}

}  // namespace

int run_sweep(const std::vector<std::string>& words) {
  const auto line = cli::parse(sweep_syntax(), words);
  if (!line) return exit_done;
  const cli::Output output = output_beside_bench(*line);
  const std::vector<launch::Layout> layouts = layouts_in(*line);
  const std::vector<std::uint32_t> targets = cli::counts(*line, "extrapolate");
  const std::uint32_t repeats = cli::count(*line, "repeats").value_or(usual_repeats);
  if (repeats > most_repeats) throw UsageError(fmt::format("--repeats may be {} at most", most_repeats));
  const launch::JobCommand job(line->arguments);
  auto plan = experiments::plan_sweep(job, layouts, hosts_in(*line, layouts), repeats);
  experiments::Runner runner(runner_options(*line, sweep_folder), job);
  check_copying(runner, *line);
  const std::vector<std::string> conflicts = experiments::conflicts_in(plan);
  runner.warnings.insert(runner.warnings.end(), conflicts.begin(), conflicts.end());
  // The answer has them too, but may be hours away.
  if (!line->has("dry-run")) std::ranges::for_each(conflicts, cli::print_warning);
  if (line->has("dry-run") || line->has("sbatch")) {
    if (output.is_page()) {
      for (experiments::SweepRun& run : plan) run.job = run.job.screened();
    }
    line->has("dry-run") ? output.emit(answer_for(runner, plan)) : write_batch_script(*line, job, layouts);
    return exit_done;
  }
  if (job.launcher().kind == LauncherKind::srun && std::getenv("SLURM_JOB_ID") == nullptr)
    cli::print_warning(
        "outside an allocation each run waits in the queue, and may get other hosts; --sbatch FILE writes a "
        "script for one allocation");

  const experiments::Swept swept = sweep(runner, plan);
  if (swept.runs.empty()) {
    std::ranges::for_each(runner.warnings, cli::print_warning);
    if (const int status = exit_status_of(runner); status != exit_done) return status;
    throw formats::InputError(runner.options.folder, "no run finished" + runner.hint());
  }
  compare::Scaling scaling = compare::scaling_of(swept.runs, runner.options.work_rules);
  if (const auto copies = run_side_by_side(runner, swept, scaling); !copies.empty())
    scaling = compare::scaling_of(swept.runs, runner.options.work_rules, copies);
  scaling.warnings.insert(scaling.warnings.begin(), runner.warnings.begin(), runner.warnings.end());
  if (const auto refusal = compare::extrapolate(scaling, targets)) scaling.warnings.push_back(*refusal);
  output.emit(compare::answer_for(scaling));
  std::set<std::string> compared;
  for (std::size_t i = 0; i < scaling.runs.size(); ++i) {
    if (scaling.runs[i].same_work) compared.insert(swept.planned[i]->layout);
  }
  if (exit_status_of(runner) == exit_done && compared.size() < 2 && layouts.size() > 1)
    throw formats::InputError(runner.options.folder,
                              "the sweep has failed: fewer than two layouts finished and did the same work");
  return exit_status_of(runner);
}

}  // namespace mpiwhy::commands
