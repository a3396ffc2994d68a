#include "analyzer/experiments/tune.hpp"

#include <fmt/format.h>

#include "analyzer/cli/commands/command.hpp"
#include "analyzer/cli/commands/repeated_runs.hpp"
#include "analyzer/cli/quantities.hpp"
#include "analyzer/experiments/files.hpp"

namespace mpiwhy::commands {

int run_tune(const std::vector<std::string>& words) {
  constexpr const char* usual_folder = "mpiwhy-tune";
  constexpr std::uint32_t usual_runs = 20;  // a fix that works takes six
  const auto line = cli::parse(
      {.command = "mpiwhy tune",
       .arguments = "[--] LAUNCHER... PROGRAM...",
       .about = "Runs a job several times: it records it, applies the best fix, and keeps that if the job "
                "gets faster.\n"
                "Each run works in a copy of this folder. It ends with the command to use from now on.",
       .options = with_bench_options(
           {{"runs", "N", fmt::format("run the job at most N times; default {}", usual_runs)},
            {"change-ranks", "", "allow a fix that changes the number of ranks"}},
           usual_folder),
       .examples = {"mpiwhy tune -- mpirun -np 8 ./app input.dat",
                    "mpiwhy tune --runs 7 -o tuned -- srun ./app"},
       .most_arguments = cli::any_number,
       .runs_a_command = true},
      words);
  if (!line) return exit_done;
  const cli::Output output = output_beside_bench(*line);
  const experiments::TuneLimits limits{cli::count(*line, "runs").value_or(usual_runs),
                                       line->has("change-ranks")};
  const launch::JobCommand job(line->arguments);
  experiments::Runner runner(runner_options(*line, usual_folder), job);
  check_copying(runner, *line);
  const auto emit = [&](const experiments::Tuning& tuning) {
    output.emit(answer_for(output.is_page() ? screened(tuning) : tuning));
  };
  if (line->has("dry-run")) {
    emit(plan_tuning(runner, job, limits));
    return exit_done;
  }
  runner.options.folder = experiments::folder_for_tuning(runner.options.folder);
  std::filesystem::create_directories(runner.options.folder);
  runner.options.tell(
      fmt::format("tune will run the job several times, {} at most. Its output goes to {}/*.log.",
                  limits.runs, runner.options.folder.string()));
  runner.options.tell(runner.notice());
  experiments::ResultFile results(runner.options.folder / "tune.json");
  emit(tune(runner, job, limits, [&](const experiments::Tuning& so_far) {
    results.write(views::to_json_text(answer_for(screened(so_far))));
  }));
  return exit_status_of(runner);
}

}  // namespace mpiwhy::commands
