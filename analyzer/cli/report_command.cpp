#include "analyzer/cli/report_command.hpp"

#include "analyzer/cli/output.hpp"
#include "analyzer/cli/quantities.hpp"
#include "analyzer/cli/traces.hpp"
#include "analyzer/report/report.hpp"

namespace mpiwhy::cli {
namespace {

Syntax report_syntax(const std::string& program) {
  return {
      .command = program + " report",
      .arguments = "TRACE",
      .about =
          "Says where one run's time went, why, and what to try. TRACE is a trace's folder, or any tool's\n"
          ".otf2 file.",
      .options = with_output_options(
          {all_option(),
           {"from", "TIME", "explain only the run from this time on, such as 90s or 2h"},
           {"to", "TIME", "and up to this time"},
           {"live", "", "look at a job that is running, and change nothing in its folder"},
           {"link", "RATE", "check the trace's rates against a link of this speed"}}),
      .examples = {program + " report run1", program + " report run1 --format html -o run1.html",
                   program + " report run1 --from 2h --to 3h", program + " report --live run1"}};
}

std::optional<Interval> part_in(const CommandLine& line) {
  const auto from = moment(line, "from"), to = moment(line, "to");
  if (!from && !to) return std::nullopt;
  constexpr double ages = 1e9;
  const Interval part{from_seconds(std::min(from.value_or(0), ages)),
                      from_seconds(std::min(to.value_or(ages), ages))};
  if (part.end <= part.begin) throw UsageError("--to must be later than --from");
  return part;
}

}  // namespace

void report(const std::string& program, const std::vector<std::string>& words, Exchange& exchange) {
  std::optional<Output> output;
  std::optional<double> link;
  std::vector<char> trace;
  MeasureOptions options;
  all_or_none(exchange, [&] {
    const auto line = exchange.self() == 0 ? parse(report_syntax(program), words) : std::nullopt;
    if (!line) return;
    output.emplace(*line);
    link = bytes_per_second(*line, "link");
    options = {output->shows_pictures(), line->has("live"), part_in(*line)};
    trace.assign(line->arguments[0].c_str(), line->arguments[0].c_str() + line->arguments[0].size() + 1);
  });
  trace = all_gather(exchange, trace);
  if (trace.empty()) return;
  Run run = measure(trace.data(), exchange, all_gather(exchange, std::vector{options})[0]);
  if (!output) return;
  const Report result = make_report(std::move(run), link);
  output->emit(answer_of(result));
}

}  // namespace mpiwhy::cli
