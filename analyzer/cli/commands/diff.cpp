#include "analyzer/benchmarks/diff.hpp"

#include <fmt/format.h>

#include "analyzer/cli/commands/command.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/quantities.hpp"
#include "analyzer/cli/traces.hpp"
#include "analyzer/compare/diff.hpp"
#include "analyzer/rules/completeness.hpp"

namespace mpiwhy::commands {
namespace {

using Names = std::vector<std::string>;

// What --fail-above tests.
struct Slowdown {
  double fraction = 0;  // 0 if the repeats cannot tell it from noise
  std::string doubt;    // a job that died, or did less, must not pass for a fast one
};

Slowdown diff_logs(const Names& a, const Names& b, const cli::Output& output) {
  const auto read = [](const Names& names) {
    std::vector<formats::logs::Log> logs;
    for (const std::string& name : names)
      logs.push_back(formats::logs::read_log(formats::text::read_text_file(name)));
    return logs;
  };
  const auto first = read(a);
  const benchmarks::LogDiff diff = benchmarks::diff_of_repeats(first, read(b));
  output.emit(benchmarks::answer_for(diff));
  return {diff.worst_change()};
}

Slowdown diff_traces(const Names& a, const Names& b, const compare::WorkRules& rules,
                     const cli::Output& output) {
  const auto measure = [](const Names& names) {
    std::vector<Run> runs;
    for (const std::string& name : names) runs.push_back(cli::measure(name));
    return runs;
  };
  std::vector<Run> first = measure(a), second = measure(b);
  const bool has_died = std::ranges::any_of(second, ended_early);
  const compare::Diff diff = compare::diff_of(std::move(first), std::move(second), rules);
  output.emit(compare::answer_for(diff));
  if (has_died) return {.doubt = "B did not finish"};
  if (diff.other_work) return {.doubt = "B did not do the same work"};
  return {diff.repeats.hides_change() ? 0 : diff.change};
}

// --against takes the first of B, and parts the arguments.
std::pair<Names, Names> sides_of(const cli::CommandLine& line) {
  const Names& all = line.arguments;
  const auto against = line.value("against");
  if (!against && all.size() == 2) return {{all[0]}, {all[1]}};
  if (!against)
    throw UsageError(fmt::format(
        "too {} arguments. Usage: mpiwhy diff A B, or with repeats: mpiwhy diff A... --against B...",
        all.size() < 2 ? "few" : "many"));
  const auto border = all.begin() + static_cast<std::ptrdiff_t>(line.arguments_before.at("against"));
  if (border == all.begin()) throw UsageError("the runs of A go before --against");
  Names b{*against};
  b.insert(b.end(), border, all.end());
  return {{all.begin(), border}, b};
}

}  // namespace

int run_diff(const std::vector<std::string>& words) {
  auto line = cli::parse(
      {.command = "mpiwhy diff",
       .arguments = "A B | A... --against B...",
       .about = "Says why run B is slower or faster than run A. Both are traces, or both are logs of the\n"
                "Intel MPI Benchmarks, the OSU micro-benchmarks or NAMD.",
       .options = cli::with_output_options(
           {{"against", "B...", "repeats of B; three of each tell a change from noise"},
            same_work_option(),
            cli::all_option(),
            {"fail-above", "PERCENT",
             "exit with status 1 if B, or any benchmark in it, is more than this slower"}}),
       .examples = {"mpiwhy diff before after", "mpiwhy diff old1 old2 old3 --against new1 new2 new3",
                    "mpiwhy diff osu-old.txt osu-new.txt --fail-above 5%"},
       .most_arguments = cli::any_number},
      words);
  if (!line) return exit_done;
  const auto [a, b] = sides_of(*line);
  if (line->has("against")) line->arguments.push_back(b[0]);
  const cli::Output output(*line);
  const auto allowed = cli::fraction(*line, "fail-above");
  const auto [slowdown, doubt] = cli::are_traces(line->arguments)
                                     ? diff_traces(a, b, {line->has("assume-same-work")}, output)
                                     : diff_logs(a, b, output);
  // Exactly 5% must not fail a gate of 5% by a rounding error.
  if (!allowed || (doubt.empty() && slowdown <= *allowed + 1e-9)) return exit_done;
  cli::print_error(doubt.empty() ? fmt::format("B is {:.1f}% slower, and --fail-above allows {:g}%",
                                               slowdown * 100, *allowed * 100)
                                 : doubt + ", which fails --fail-above");
  return exit_fault_found;
}

}  // namespace mpiwhy::commands
