#include "analyzer/logs/diff.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analyzer/cli/output.hpp"
#include "analyzer/cli/quantities.hpp"
#include "analyzer/commands/command.hpp"
#include "analyzer/compare/diff.hpp"
#include "analyzer/findings/caveats.hpp"
#include "analyzer/pictures/pictures.hpp"
#include "analyzer/reporting/traces.hpp"

namespace mpiwhy::commands {
namespace {

// Both return by how much B is slower.
double diff_logs(const cli::CommandLine& line, const cli::Output& output) {
  const auto a = formats::logs::read_log(formats::text::read_text_file(line.arguments[0]));
  const auto b = formats::logs::read_log(formats::text::read_text_file(line.arguments[1]));
  const logs::LogDiff diff = logs::diff(a, b);
  views::Answer answer = logs::answer_for(diff);
  answer.pictures = [&] { return pictures::of(diff); };
  output.emit(answer);
  return diff.worst_change();
}

double diff_traces(const cli::CommandLine& line, const cli::Output& output) {
  Run a = reporting::measure(line.arguments[0]);
  const compare::Diff diff = compare::diff_of(std::move(a), reporting::measure(line.arguments[1]));
  views::Answer answer = compare::answer_for(diff);
  answer.pictures = [&] { return pictures::of(diff); };
  output.emit(answer);
  // A job that died must not pass for a fast one.
  return ended_early(diff.b) ? std::numeric_limits<double>::infinity() : diff.change;
}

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
  const double slowdown = (reporting::are_traces(line->arguments) ? diff_traces : diff_logs)(*line, output);
  // Exactly 5% must not fail a gate of 5% by a rounding error.
  if (!allowed || slowdown <= *allowed + 1e-9) return exit_done;
  cli::print_error(std::isinf(slowdown) ? "B did not finish, which fails --fail-above"
                                        : fmt::format("B is {:.1f}% slower, and --fail-above allows {:g}%",
                                                      slowdown * 100, *allowed * 100));
  return exit_fault_found;
}

const Registration diff_command({40, "diff", "why one run is slower than another", run_diff});

}  // namespace
}  // namespace mpiwhy::commands
