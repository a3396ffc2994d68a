#include <fmt/format.h>

#include "analyzer/experiments/tune.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/views/json.hpp"
#include "formats/secrets/arguments.hpp"

namespace mpiwhy::experiments {
namespace {

using views::Json, views::or_null;

std::optional<double> saving(const Trial& trial, std::optional<double> wall) {
  return trial.before && wall ? std::optional(*trial.before - *wall) : std::nullopt;
}

std::string tuning_verdict(const Tuning& tuning) {
  if (!tuning.recorder.empty()) return "Nothing was run. " + tuning.ending;
  const double first = tuning.wall_as_given, best = tuning.best_wall;
  if (tuning.best == 0)
    return fmt::format("Keep the command as it is: the job takes {}. {}", words::seconds(first),
                       tuning.ending);
  return fmt::format("The job now takes {} instead of {}, which is {} less. {}", words::seconds(best),
                     words::seconds(first), words::percent(1 - best / first), tuning.ending);
}

Json tuning_json(const Tuning& tuning) {
  Json runs = Json::array();
  for (const Trial& trial : tuning.runs) {
    runs.push_back({{"name", trial.name},
                    {"change", trial.change},
                    {"command", trial.job.words()},
                    {"wall_s", or_null(trial.wall)},
                    {"predicted_s", or_null(trial.predicted)},
                    {"predicted_saving_s", or_null(saving(trial, trial.predicted))},
                    {"saving_s", or_null(saving(trial, trial.after))},
                    {"same_work", or_null(trial.same_work)},
                    {"kept", trial.kept},
                    {"outcome", trial.kept ? "kept" : trial.outcome}});
  }
  return {{"verdict", tuning_verdict(tuning)},
          {"runs", runs},
          {"best", tuning.best},
          {"command", tuning.runs[tuning.best].job.words()},
          {"findings", views::to_json(tuning.left)}};
}

views::Document tuning_document(const Tuning& tuning) {
  views::Document document{"mpiwhy tune", tuning_verdict(tuning)};
  if (!tuning.recorder.empty()) {
    document.sections = {
        {"The first run", {views::Verbatim{{words::command(tuning.runs[0].job.words(tuning.recorder))}}}}};
    return document;
  }
  views::Table table{
      {"Run", "Wall time", "Predicted saving", "Measured saving", "Result"}, {}, tuning.runs.size()};
  views::Facts changes;
  for (const Trial& trial : tuning.runs) {
    const std::string name = std::filesystem::path(trial.name).filename();
    table.rows.push_back({{name},
                          views::seconds_cell(trial.wall),
                          views::seconds_cell(saving(trial, trial.predicted)),
                          views::seconds_cell(saving(trial, trial.after)),
                          {trial.kept                        ? "kept"
                           : trial.outcome == repeat_outcome ? trial.change
                                                             : trial.outcome}});
    if (trial.outcome != repeat_outcome) changes.lines.emplace_back(name, trial.change);
  }
  if (tuning.runs.size() > 1)
    document.sections.push_back({"Runs", {views::without_unknown_columns(table), changes}});
  const Trial& best = tuning.runs[tuning.best];
  if (!tuning.left.empty() && tuning.left[0].basis != Basis::assumed) {
    const Finding& first = tuning.left[0];
    document.sections.push_back(
        {"",
         {views::Paragraph{
             fmt::format("The largest loss that is left is {}, at {}. `mpiwhy report {}` explains it.",
                         first.phrase(), words::seconds(first.seconds), words::shell_word(best.name))}}});
  }
  document.sections.push_back({"The command to use", {views::Verbatim{{words::command(best.job.words())}}}});
  if (std::ranges::any_of(best.job.words(), formats::secrets::is_masked))
    document.sections.back().blocks.emplace_back(
        views::Paragraph{"Put your own words back for each ***. They are left out, as they may be secrets."});
  return document;
}

}  // namespace

views::Answer answer_for(const Tuning& tuning) {
  return {tuning.warnings, [&] { return tuning_json(tuning); }, [&] { return tuning_document(tuning); },
          [&] {
            return views::table_of(tuning_json(tuning)["runs"],
                                   {"name", "change", "wall_s", "predicted_s", "predicted_saving_s",
                                    "saving_s", "outcome", "same_work"});
          }};
}

}  // namespace mpiwhy::experiments
