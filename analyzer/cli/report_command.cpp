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
      .options =
          with_output_options({{"link", "RATE", "check the trace's rates against a link of this speed"}}),
      .examples = {program + " report run1", program + " report run1 --format html -o run1.html",
                   program + " report run1 --link 100Gbit"}};
}

}  // namespace

void report(const std::string& program, const std::vector<std::string>& words, Exchange& exchange) {
  std::optional<Output> output;
  std::optional<double> link;
  std::vector<char> trace;
  all_or_none(exchange, [&] {
    const auto line = exchange.self() == 0 ? parse(report_syntax(program), words) : std::nullopt;
    if (!line) return;
    output.emplace(*line);
    link = bytes_per_second(*line, "link");
    trace.assign(line->arguments[0].c_str(), line->arguments[0].c_str() + line->arguments[0].size() + 1);
  });
  trace = all_gather(exchange, trace);
  if (trace.empty()) return;
  const bool draws = all_reduce(exchange, output && output->shows_pictures() ? 1 : 0, std::plus()) > 0;
  Run run = measure(trace.data(), exchange, draws);
  if (!output) return;
  const Report result = make_report(std::move(run), link);
  output->emit(answer_of(result));
}

}  // namespace mpiwhy::cli
