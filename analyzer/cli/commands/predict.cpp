#include "analyzer/cli/commands/command.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/progress.hpp"
#include "analyzer/cli/quantities.hpp"
#include "analyzer/cli/sink.hpp"
#include "analyzer/cli/traces.hpp"
#include "analyzer/predict/prediction.hpp"

namespace mpiwhy::commands {
namespace {

cli::Syntax predict_syntax() {
  return {
      .command = "mpiwhy predict",
      .arguments = "TRACE",
      .about =
          "Replays a run with another network or placement. With no change given, it tries the usual ones.",
      .options = cli::with_output_options(
          {{"bandwidth", "RATE", "each host's link, such as 10Gbit"},
           {"latency", "TIME", "between hosts, one way, such as 2us"},
           {"ranks-per-host", "N", "place N consecutive ranks on each host"},
           {"like", "TRACE|LOG", "take what TRACE cannot show from another trace, or an IMB or OSU log"},
           {"rankfile", "FILE", "write the best map of ranks to hosts for Open MPI"},
           {"hostfile", "FILE", "write it for Slurm"}}),
      .examples = {"mpiwhy predict run1", "mpiwhy predict run1 --bandwidth 10Gbit --latency 2us",
                   "mpiwhy predict run1 --ranks-per-host 4 --like osu_latency.txt",
                   "mpiwhy predict run1 --rankfile map.txt"}};
}

// The file that `option` names, refused like -o's if it is part of an input.
std::optional<std::string> map_path(cli::CommandLine line, const std::string& option) {
  const auto path = line.value(option);
  if (!path) return std::nullopt;
  if (const auto like = line.value("like")) line.arguments.push_back(*like);
  line.options["output"] = *path;
  return cli::output_path(line);
}

predict::Prediction predict_trace(const std::string& trace, const predict::Question& question) {
  const cli::ReadableTrace readable(trace);
  cli::Progress progress;
  SoleWorker worker;
  Study study(readable.path(), worker,
              {.keep_transfers = true,
               .progress = [&](std::string_view stage, double fraction) { progress.show(stage, fraction); },
               .name = trace});
  Run run = study.has_gaps() ? measure_trace(readable.path(), {.name = trace}) : study.measure();
  progress.show("Predicting", 0);
  return predict::predict(study, std::move(run), question);
}

}  // namespace

int run_predict(const std::vector<std::string>& words) {
  const auto line = cli::parse(predict_syntax(), words);
  if (!line) return exit_done;
  const cli::Output output(*line);
  const auto rankfile = map_path(*line, "rankfile");
  const auto hostfile = map_path(*line, "hostfile");
  predict::Question question{cli::bytes_per_second(*line, "bandwidth"), cli::seconds(*line, "latency"),
                             cli::count(*line, "ranks-per-host")};
  if ((rankfile || hostfile) && question.ranks_per_host) {
    throw UsageError("a map is for the hosts that the run had, so leave out --ranks-per-host");
  }
  if (const auto like = line->value("like")) question.reference = predict::read_reference(*like);

  predict::Prediction prediction = predict_trace(line->arguments[0], question);
  if ((rankfile || hostfile) && !prediction.proposal) {
    prediction.warnings.emplace_back(
        "No better map of ranks to hosts was found, so the run's own is written.");
  }
  const Placement map =
      prediction.proposal ? prediction.proposal->placement.hosts : placement_of(prediction.run);
  for (const auto& [path, text_of] :
       {std::pair(rankfile, &predict::open_mpi_rankfile), {hostfile, &predict::slurm_hostfile}}) {
    if (!path) continue;
    const std::string text = text_of(prediction.run, map);
    cli::Sink file(path);
    file.write(text);
    file.close();
  }
  output.emit(predict::answer_for(prediction));
  return exit_done;
}

}  // namespace mpiwhy::commands
