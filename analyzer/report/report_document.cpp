#include <filesystem>

#include "analyzer/model/cores.hpp"
#include "analyzer/report/detail_sections.hpp"
#include "analyzer/report/report.hpp"
#include "analyzer/report/stopped_job.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/wording/gpus.hpp"
#include "analyzer/wording/phrases.hpp"
#include "analyzer/wording/places.hpp"

namespace mpiwhy {
namespace {

using views::Facts, views::Section;

std::string ratio_text(const Report& report) {
  const double computing = report.run.mean_seconds(&RankFigures::useful);
  const bool differs =
      report.compute - computing >= least_finding_share * report.compute && report.compute > 0;
  return fmt::format(
      "{} ({} in MPI, {} outside, per rank{})",
      report.ratio ? fmt::format("{:.{}f}", *report.ratio, *report.ratio < 0.1 ? 3 : 2) : "unknown",
      words::seconds(report.communication), words::seconds(report.compute),
      differs ? fmt::format("; {} of the time outside is compute", words::seconds(computing)) : "");
}

Facts summary_facts(const Report& report) {
  const Run& run = report.run;
  std::string job = words::counted(run.job->ranks.size(), "rank");
  if (const auto hosts = run.job->known_hosts()) job += " on " + words::counted(*hosts, "host");
  for (const std::string& value :
       {std::filesystem::path(run.job->program).filename().string(), run.job->launcher_name,
        run.job->mpi_library.substr(0, run.job->mpi_library.find(','))}) {
    if (!value.empty() && value != "none") job += ", " + value;
  }
  Facts facts{{{"Job", job}, {"Wall time", phrases::time(run.whole_wall())}}};
  if (run.part_from)
    facts.lines.back() = {"Part of the run", fmt::format("from {} to {}", phrases::time(*run.part_from),
                                                         phrases::time(*run.part_from + run.wall))};
  if (const auto& step = run.course.step)
    facts.lines.emplace_back("Repeating step", fmt::format("{}, {} times", phrases::time(step->length),
                                                           words::number(step->count)));
  if (run.course.periods.size() > 1)
    facts.lines.emplace_back("Changes over time", fmt::format("{} periods; --from and --to explain a part",
                                                              run.course.periods.size()));
  if (run.clipped_at) facts.lines.emplace_back("Of that, in the timeline", phrases::time(run.wall));
  if (run.launch) facts.lines.emplace_back("Before that, in the launcher", phrases::time(*run.launch));
  facts.lines.emplace_back("MPI_Init",
                           report.init_mean && report.init_max
                               ? fmt::format("{} (slowest rank {})", words::seconds(*report.init_mean),
                                             words::seconds(*report.init_max))
                           : run.part_from ? "not in this part"
                                           : "not in the trace");
  facts.lines.emplace_back("Communication/computation", ratio_text(report));
  if (const auto busy = cpus_busy(run); busy && run.job->cpus_given)
    facts.lines.emplace_back(
        "Cores", fmt::format("{:.4g} given, {:.1f} computing on average", *run.job->cpus_given, *busy));
  for (const auto& [name, text] :
       {std::pair("GPUs", wording::gpu_use(run)), {"Waiting for a GPU", wording::gpu_waits(run)}}) {
    if (!text.empty()) facts.lines.emplace_back(name, text);
  }
  if (report.link_check) facts.lines.emplace_back("Link", report.link_check->explanation);
  return facts;
}

// To share work out is one remedy; to need less of it may be another.
bool has_remedy_for(const Report& report, const PlaceShare& place) {
  return std::ranges::any_of(report.findings, [&](const Finding& finding) {
    return finding.reason() && finding.reason() != Reason::serial_stage && finding.reason() != Reason::work &&
           !finding.places.empty() && finding.places[0].identity() == place.identity() &&
           3 * finding.seconds >= place.seconds;
  });
}

Section places_section(const Report& report) {
  const Run& run = report.run;
  const PlaceShares first = first_places(report.places);
  Facts facts;
  for (const PlaceShare& place : first) {
    facts.lines.emplace_back(fmt::format("{}, {}", words::seconds(place.seconds),
                                         words::percent(place.seconds / seconds(run.wall))),
                             wording::described(place));
  }
  Section section{"Where in the code", {facts}, true};
  // Less than a quarter of the run is not worth a guess.
  const auto top = std::ranges::find(first, false, &PlaceShare::is_start_or_end);
  const bool wants_hint =
      top != first.end() && 4 * top->seconds >= seconds(run.wall) && !has_remedy_for(report, *top);
  std::string note = wording::on_python_loop(report.places, 2 * least_finding_share * seconds(run.wall));
  if (note.empty())
    note = wants_hint ? wording::hint_for(*top) : wording::on_scattered_activity(report.places);
  if (!note.empty()) section.blocks.emplace_back(views::Paragraph{note});
  return section;
}

Section causes_section(const Run& run) {
  const views::CauseBars chart{{{run.name, run.causes, recording_of(run)}}};
  return {run.estimate ? "Where the wall time went, as an estimate" : "Where the wall time went", {chart}};
}

Section findings_section(const Report& report) {
  const Run& run = report.run;
  Section section{"Findings", {views::Findings{report.findings, seconds(run.wall + long_launch(run))}}};
  if (!run.job->recorded_by_mpiwhy || run.running || ended_early(run)) return section;
  const bool has_fix =
      std::ranges::any_of(report.findings, [](const Finding& finding) { return finding.fix.has_value(); });
  section.blocks.emplace_back(views::Paragraph{
      has_fix ? "To try the fixes and keep those that work, put `mpiwhy tune --` before the job's command."
              : "`mpiwhy tune` has no flag or variable to try for this job on these hosts."});
  return section;
}

}  // namespace

views::Document report_document(const Report& report) {
  const Run& run = report.run;
  views::Document document{"mpiwhy report: " + run.name, report.verdict, {{"", {summary_facts(report)}}}};
  std::vector<Section>& sections = document.sections;
  if (report.hang || (!run.unfinished.empty() && !run.running)) sections.push_back(stopped_job_section(run));
  if (!report.places.empty()) sections.push_back(places_section(report));
  sections.push_back(causes_section(run));
  if (!report.findings.empty()) sections.push_back(findings_section(report));
  std::ranges::move(detail_sections(report), std::back_inserter(sections));
  return document;
}

}  // namespace mpiwhy
