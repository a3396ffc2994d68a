#include "analyzer/report/verdict.hpp"

#include "analyzer/report/stopped_job.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/wording/caveats.hpp"
#include "analyzer/wording/gpus.hpp"
#include "analyzer/wording/phrases.hpp"
#include "analyzer/wording/places.hpp"

namespace mpiwhy {
namespace {

// Null if there is none, or its seconds are only assumed.
const Finding* largest_loss(const Report& report) {
  return report.findings.empty() || report.findings[0].basis == Basis::assumed ? nullptr
                                                                               : report.findings.data();
}

// Why there is none.
std::string without_findings(const Run& run) {
  const auto reaches = [&](Cause cause) {
    return run.causes.or_zero(cause) >= least_finding_share * seconds(run.wall);
  };
  if (std::ranges::any_of(all_causes, [&](Cause cause) { return reaches(cause) && doubt_about(run, cause); }))
    return "the trace cannot tell why the rest was lost";
  if (reaches(Cause::imbalance) || reaches(Cause::serialization))
    return "the ranks differ no more than chance and the speed of their cores explain";
  return reaches(Cause::startup) || reaches(Cause::shutdown)
             ? "no cause between MPI_Init and MPI_Finalize reaches 5%"
             : "no other cause reaches 5%";
}

std::string on_computing(const Report& report, bool waits_for_gpus) {
  const Run& run = report.run;
  const double wall = seconds(run.wall);
  std::string text = fmt::format(
      "{} of the {} is computing{}, and {}.", words::percent(wall > 0 ? computing_of(run) / wall : 0),
      words::seconds(wall), waits_for_gpus ? " or waiting for a GPU" : "", without_findings(run));
  if (2 * (run.causes.or_zero(Cause::startup) + run.causes.or_zero(Cause::shutdown)) > wall)
    text += " Most of the run is its start and end, for which any MPI needs some tenths of a second.";
  if (const auto reason = report.findings.empty() ? std::nullopt : report.findings[0].reason())
    text +=
        fmt::format(" Some of it may be lost to {}, which this run cannot measure.", row_of(*reason).phrase);
  return text;
}

std::string on_loss(const Run& run, const Finding& loss) {
  const double whole = seconds(run.wall + long_launch(run));
  const std::string size = fmt::format("{} of {}{} ({})", words::seconds(loss.seconds), words::seconds(whole),
                                       long_launch(run) > Time{} ? " with the launcher" : "",
                                       words::percent(loss.seconds / whole));
  return loss.is_mixed() && loss.reason()
             ? fmt::format("The largest loss, {}, has several reasons, above all {}.", size, loss.phrase())
             : fmt::format("The largest loss is {}: {}.", loss.phrase(), size);
}

// Its seconds are left to the list of places: they hold losses too, so beside one they would seem at odds.
std::string on_largest_place(const Report& report) {
  const auto place = std::ranges::find(report.places, false, &PlaceShare::is_start_or_end);
  if (place == report.places.end() || !place->before.empty() ||
      place->seconds < least_finding_share * seconds(report.run.wall))
    return "";
  // A finding takes the lines of a function together, and may name another of them.
  const Finding* loss = largest_loss(report);
  const bool is_that_of_loss =
      loss != nullptr && !loss->places.empty() && loss->places[0].identity() == place->identity();
  const bool is_told = !report.findings.empty() && report.findings[0].basis == Basis::assumed;
  const bool waits =
      !is_told && (place->limit == Limit::memory_bandwidth || place->limit == Limit::memory_latency);
  return fmt::format("{} most time goes to {}{}.",
                     place == report.places.begin() ? "The" : "Apart from the start and the end, the",
                     wording::name_within(is_that_of_loss ? loss->places[0] : *place, lines::usual_width),
                     waits ? fmt::format(", which {} limits", words_of(place->limit).phrase) : "");
}

// Time that is not known to be the program's loss. A warning tells it too, so here it must be `least` long.
std::string on_other_time(const Run& run, double least) {
  const auto if_long = [&](double time, fmt::format_string<std::string> sentence) {
    return time > least ? fmt::format(sentence, words::seconds(time)) : "";
  };
  return phrases::joined(
      {if_long(seconds(run.lost_to_trace_storage), "The recorder's waits for its own storage took {}."),
       if_long(seconds(run.lost_to_recorder.value_or(Time{})),
               "Recording itself took about {}, which is no loss of the program's."),
       if_long(run.causes.or_zero(Cause::untraced), "{} is untraced, as the program paused the recording.")});
}

}  // namespace

std::string verdict_of(const Report& report) {
  const Run& run = report.run;
  std::string opening = phrases::joined({launcher_mismatch(run).value_or(""), state_of(report)});
  if (report.hang) return opening;
  const Finding* loss = largest_loss(report);
  const std::string on_gpus = wording::on_gpus(run);
  return phrases::joined(
      {opening, loss != nullptr ? on_loss(run, *loss) : on_computing(report, !on_gpus.empty()),
       on_gpus.empty() ? on_largest_place(report) : on_gpus,
       on_other_time(run, loss != nullptr ? loss->seconds : least_finding_share * seconds(run.wall))});
}

}  // namespace mpiwhy
