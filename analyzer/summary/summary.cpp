#include "analyzer/summary/summary.hpp"

#include <filesystem>

#include "analyzer/model/cores.hpp"
#include "analyzer/model/hang.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/wording/findings.hpp"

namespace mpiwhy::summary {
namespace {

// Those that its ranks and threads fill, as in `scaling`; or all that it held, if it is at fault for leaving
// some idle.
double cores_held(const Run& run, const std::vector<Finding>& findings) {
  const bool leaves_idle = std::ranges::any_of(findings, [](const Finding& finding) {
    return std::ranges::count(finding.parts, Reason::idle_cores, &Part::reason) > 0;
  });
  return std::max(cores_of(run), leaves_idle ? run.job->cpus_given.value_or(0) : 0);
}

Finding without_lists(const Finding& finding) {
  const Part& first = finding.parts[0];
  return {.cause = finding.cause,
          .seconds = finding.seconds,
          .basis = finding.basis,
          .parts = {{first.reason, first.seconds, first.basis}},
          .evidence = finding.whole_evidence(),
          .advice = finding.whole_advice()};
}

void warn_of(Summary& summary, const std::function<bool(const JobRow&)>& test, std::string_view what) {
  std::vector<std::string> traces;
  for (const JobRow& job : summary.jobs) {
    if (test(job)) traces.push_back(job.trace);
  }
  if (!traces.empty()) summary.warnings.push_back(fmt::format("{}: {}", words::list(traces), what));
}

}  // namespace

JobRow row_of(const Run& run) {
  const std::vector<Finding> findings = findings_of(run);
  JobRow row{.trace = run.name,
             .program = std::filesystem::path(run.job->program).filename(),
             .layout = layout_of(run),
             .ranks = run.job->ranks.size(),
             .hosts = run.job->known_hosts(),
             .wall = seconds(run.whole_wall()),
             .ratio = communication_ratio(run),
             .is_complete = is_complete(run),
             .has_costly_recording = recording_of(run) > least_finding_share * seconds(run.wall)};
  if (!findings.empty()) row.finding = without_lists(findings[0]);
  if (const PlaceShares places = places_of(run); !places.empty()) {
    row.place = places[0];
    row.place->ranks = std::vector<Rank>();
  }
  double lost = 0;
  for (const Finding& finding : findings) lost += finding.basis == Basis::assumed ? 0 : finding.seconds;
  if (const auto hang = hang_of(run)) {
    row.hung_for = seconds(hang->standstill.length());
    // The finding has only a share of that time if some ranks still advance.
    lost = std::max(lost, *row.hung_for);
  }
  const double length = row.wall + seconds(long_launch(run)), per_second = cores_held(run, findings) / 3600;
  row.core_hours = length * per_second;
  row.lost_core_hours = std::min(lost, length) * per_second;
  return row;
}

Summary summary_of(std::vector<JobRow> jobs, std::size_t left_out, std::vector<std::string> warnings) {
  Summary summary{std::move(jobs), left_out, std::move(warnings)};
  std::ranges::stable_sort(summary.jobs, std::greater(),
                           [](const JobRow& job) { return std::pair(job.lost_core_hours, job.core_hours); });
  warn_of(
      summary, [](const JobRow& job) { return !job.is_complete; },
      "the job or its recording ended early, or ranks are missing; the loss is that of what was recorded");
  warn_of(summary, &JobRow::has_costly_recording,
          "recording itself took over 5% of the run; that is in the wall time and the ratio, and is no loss");
  return summary;
}

}  // namespace mpiwhy::summary
