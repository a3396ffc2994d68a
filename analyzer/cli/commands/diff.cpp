#include "analyzer/benchmarks/diff.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analyzer/cli/commands/command.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/quantities.hpp"
#include "analyzer/cli/traces.hpp"
#include "analyzer/compare/diff.hpp"
#include "analyzer/findings/caveats.hpp"

namespace mpiwhy::commands {
namespace {

// Both return by how much B is slower.
double diff_logs(const cli::CommandLine& line, const cli::Output& output) {
  const auto a = formats::logs::read_log(formats::text::read_text_file(line.arguments[0]));
  const auto b = formats::logs::read_log(formats::text::read_text_file(line.arguments[1]));
  const benchmarks::LogDiff diff = benchmarks::diff(a, b);
  output.emit(benchmarks::answer_for(diff));
  return diff.worst_change();
}

double diff_traces(const cli::CommandLine& line, const cli::Output& output) {
  Run a = cli::measure(line.arguments[0]);
  const compare::Diff diff = compare::diff_of(std::move(a), cli::measure(line.arguments[1]));
  output.emit(compare::answer_for(diff));
  // A job that died must not pass for a fast one.
  return ended_early(diff.b) ? std::numeric_limits<double>::infinity() : diff.change;
}

}  // namespace

int run_diff(const std::vector<std::string>& words) {
  const auto line = cli::parse(
      {.command = "mpiwhy diff",
       .arguments = "A B",
       .about = "Says why run B is slower or faster than run A. Both are traces, or both are logs of the\n"
                "Intel MPI Benchmarks, the OSU micro-benchmarks or NAMD.",
       .options = cli::with_output_options(
           {{"fail-above", "PERCENT",
             "exit with status 1 if B, or any benchmark in it, is more than this slower"}}),
       .examples = {"mpiwhy diff before after", "mpiwhy diff osu-old.txt osu-new.txt --fail-above 5%"},
       .fewest_arguments = 2,
       .most_arguments = 2},
      words);
  if (!line) return exit_done;
  const cli::Output output(*line);
  const auto allowed = cli::fraction(*line, "fail-above");
  const double slowdown = (cli::are_traces(line->arguments) ? diff_traces : diff_logs)(*line, output);
  // Exactly 5% must not fail a gate of 5% by a rounding error.
  if (!allowed || slowdown <= *allowed + 1e-9) return exit_done;
  cli::print_error(std::isinf(slowdown) ? "B did not finish, which fails --fail-above"
                                        : fmt::format("B is {:.1f}% slower, and --fail-above allows {:g}%",
                                                      slowdown * 100, *allowed * 100));
  return exit_fault_found;
}

}  // namespace mpiwhy::commands
