#include "analyzer/compare/timed_scaling.hpp"

#include <fmt/format.h>

#include <array>

#include "analyzer/cli/commands/command.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/quantities.hpp"
#include "analyzer/cli/traces.hpp"
#include "analyzer/compare/scaling.hpp"
#include "formats/base/input_error.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::commands {
namespace {

using formats::tables::Role;

struct ColumnOption {
  const char* name;
  Role role;
  const char* help;
};

constexpr std::array<ColumnOption, 7> column_options = {{
    {"time-column", Role::time, "a table's column of times, by name or number"},
    {"rate-column", Role::rate, "or its column of rates, where higher is better"},
    {"ranks-column", Role::ranks, "its column of ranks"},
    {"nodes-column", Role::nodes, "its column of nodes"},
    {"per-node-column", Role::ranks_per_node, "its column of ranks per node"},
    {"threads-column", Role::threads, "its column of threads per rank"},
    {"steps-column", Role::steps, "its column of steps, to compare the time per step"},
}};

cli::Syntax scaling_syntax() {
  std::vector<cli::Option> options = {
      cli::all_option(),
      {"weak", "", "the work grows with the job, so perfect scaling keeps the time"},
      {"strong", "", "the work is the same in all runs, whatever a table's title or columns suggest"},
      same_work_option(),
      {"extrapolate", "LIST", "predict these rank counts from the traces, such as 256,512"}};
  for (const ColumnOption& option : column_options) options.push_back({option.name, "COLUMN", option.help});
  options.push_back({"where", "COLUMN=VALUE", "only the rows with this value; join several with commas"});
  options.push_back({"decimal", "MARK", "comma or point, for numbers such as 1,234"});
  return {
      .command = "mpiwhy scaling",
      .arguments = "TRACE... | TABLE | NAMD_LOG...",
      .about =
          "Compares one job at several sizes. Traces show why time is lost; a table of timings or NAMD's "
          "logs show\n"
          "how much, and which runs to record.",
      .options = cli::with_output_options(options),
      .examples = {"mpiwhy scaling run-1x4 run-1x8 run-2x4",
                   "mpiwhy scaling run-32 run-64 run-128 --extrapolate 256,512", "mpiwhy scaling timings.csv",
                   "mpiwhy scaling timings.csv --time-column solver --where mesh=fine"},
      .most_arguments = cli::any_number};
}

formats::tables::Choices table_choices(const cli::CommandLine& line) {
  formats::tables::Choices choices;
  if (line.has("weak") || line.has("strong")) choices.is_weak_scaling = line.has("weak");
  for (const ColumnOption& option : column_options) {
    if (const auto column = line.value(option.name)) choices.columns[option.role] = *column;
  }
  if (line.has("time-column") && line.has("rate-column"))
    throw UsageError("give --time-column or --rate-column, not both");
  const std::string conditions = line.value("where").value_or("");
  for (const std::string_view condition : formats::text::split(conditions, ",")) {
    const std::size_t equals = condition.find('=');
    if (equals == std::string::npos)
      throw UsageError(fmt::format("--where needs COLUMN=VALUE, not '{}'", condition));
    choices.where.emplace_back(condition.substr(0, equals),
                               formats::text::trimmed(condition.substr(equals + 1)));
  }
  if (const auto mark = line.value("decimal")) {
    if (mark != "comma" && mark != "point")
      throw UsageError(fmt::format("--decimal needs comma or point, not '{}'", *mark));
    choices.decimal_mark = mark == "comma" ? ',' : '.';
  }
  return choices;
}

compare::Timings read_table_or_logs(const cli::CommandLine& line) {
  const auto choices = table_choices(line);
  std::vector<formats::logs::Log> namd_logs;
  for (const std::string& path : line.arguments) {
    const auto file = formats::text::read_text_file(path);
    if (formats::logs::is_namd_log(file)) {
      namd_logs.push_back(formats::logs::read_log(file));
    } else if (line.arguments.size() == 1) {
      return formats::tables::read_timings(file, choices);
    } else {
      throw formats::InputError(path,
                                "is neither a trace nor a NAMD log, and a table must be given on its own");
    }
  }
  return compare::timings_of(namd_logs);
}

void scale_traces(const cli::CommandLine& line, const cli::Output& output) {
  for (const auto& [option, value] : line.options) {
    if (!formats::text::is_among(option, "all weak strong assume-same-work extrapolate format output"))
      throw UsageError(fmt::format("--{} is for a table, not for traces", option));
  }
  const std::vector<std::uint32_t> targets = cli::counts(line, "extrapolate");
  std::vector<Run> runs;
  runs.reserve(line.arguments.size());
  for (const std::string& trace : line.arguments) runs.push_back(cli::measure(trace));
  compare::Scaling scaling =
      compare::scaling_of(std::move(runs), {line.has("assume-same-work"), line.has("weak")});
  if (const auto refusal = compare::extrapolate(scaling, targets)) throw UsageError(*refusal);
  output.emit(compare::answer_for(scaling));
}

void scale_timings(const cli::CommandLine& line, const cli::Output& output) {
  if (line.has("extrapolate"))
    throw UsageError("--extrapolate fits the growth of each cause, so it needs traces, not timings");
  const compare::TimedScaling scaling = compare::scaling_of(read_table_or_logs(line), line.has("weak"));
  output.emit(compare::answer_for(scaling));
}

}  // namespace

int run_scaling(const std::vector<std::string>& words) {
  const auto line = cli::parse(scaling_syntax(), words);
  if (!line) return exit_done;
  if (line->has("weak") && line->has("strong")) throw UsageError("give --weak or --strong, not both");
  const cli::Output output(*line);
  (cli::are_traces(line->arguments) ? scale_traces : scale_timings)(*line, output);
  return exit_done;
}

}  // namespace mpiwhy::commands
