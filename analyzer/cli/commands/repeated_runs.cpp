#include "analyzer/cli/commands/repeated_runs.hpp"

#include "analyzer/cli/commands/command.hpp"
#include "analyzer/cli/quantities.hpp"
#include "analyzer/cli/traces.hpp"

namespace mpiwhy::commands {

std::vector<cli::Option> with_bench_options(std::vector<cli::Option> options,
                                            const std::string& usual_folder) {
  options.insert(options.end(),
                 {{"prepare", "COMMAND",
                   "a shell command to run before each run, in its folder; it gets MPIWHY_RANKS, "
                   "MPIWHY_HOSTS and MPIWHY_THREADS"},
                  {"in-place", "", "run in this folder, not in copies of it; the job may change its files"},
                  same_work_option(),
                  {"time-limit", "TIME", "stop and drop a run that takes longer, such as 20min"},
                  {"long", "", "record with --long, for runs of many million calls"},
                  {"dry-run", "", "show what would be run, and run nothing"},
                  {"format", "FORMAT", "text, json, csv or html"},
                  {"output,o", "DIR", "the folder for the traces and logs; default " + usual_folder}});
  return options;
}

experiments::RunnerOptions runner_options(const cli::CommandLine& line, const std::string& usual_folder) {
  if (line.value("output") == "") throw cli::UsageError("--output needs the name of a folder");
  if (std::error_code unknown; std::filesystem::is_fifo("/dev/stdin", unknown))
    cli::print_warning(
        "standard input is a pipe, which can be read only once, so the runs get no input; give a file with "
        "`< FILE`");
  return {line.value("output").value_or(usual_folder),
          line.has("long"),
          cli::moment(line, "time-limit"),
          line.has("in-place"),
          line.value("prepare").value_or(""),
          {line.has("assume-same-work")},
          [](const std::string& trace) { return cli::measure(trace); },
          cli::print_error};
}

void check_copying(experiments::Runner& runner, const cli::CommandLine& line) {
  const auto refusal = runner.refusal();
  if (refusal && !line.has("dry-run")) throw cli::UsageError(*refusal);
  if (refusal) runner.warnings.push_back(*refusal);
}

cli::Output output_beside_bench(cli::CommandLine line) {
  line.options.erase("output");
  return cli::Output(line);
}

int exit_status_of(experiments::Runner& runner) {
  constexpr int by_signal = 128;
  const int signal = runner.supervisor.interruption();
  return signal == 0 ? cli::exit_done : by_signal + signal;
}

}  // namespace mpiwhy::commands
