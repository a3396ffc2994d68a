#include "analyzer/report/report_document.hpp"

#include <filesystem>

#include "analyzer/model/cores.hpp"
#include "analyzer/report/detail_sections.hpp"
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
      "{} (per rank {} in MPI, {} outside{})",
      report.ratio ? fmt::format("{:.{}f}", *report.ratio, *report.ratio < 0.1 ? 3 : 2) : "unknown",
      words::seconds(report.communication), words::seconds(report.compute),
      differs ? fmt::format(", {} of it computing", words::seconds(computing)) : "");
}

template <typename Item>
std::vector<Item> first_of(std::vector<Item> items, std::size_t count) {
  items.resize(std::min(items.size(), count));
  return items;
}

std::string job_text(const Job& job, std::size_t width) {
  constexpr std::size_t names_in_a_line = 3;
  std::string text = words::counted(job.ranks.size(), "rank");
  if (const auto hosts = job.known_hosts()) text += " on " + words::counted(*hosts, "host");
  for (const std::string& value : {std::filesystem::path(job.program).filename().string(), job.launcher_name,
                                   job.mpi_library.substr(0, job.mpi_library.find(','))}) {
    if (!value.empty() && value != "none") text += ", " + lines::shortened(value, width / names_in_a_line);
  }
  return text;
}

std::pair<std::string, std::string> wall_time_line(const Run& run) {
  std::string text = run.part_from ? fmt::format("from {} to {}", phrases::time(*run.part_from),
                                                 phrases::time(*run.part_from + run.wall))
                                   : phrases::time(run.whole_wall());
  if (run.clipped_at) text += fmt::format(", {} of it in the timeline", phrases::time(run.wall));
  if (run.launch) text += fmt::format(", after {} in the launcher", phrases::time(*run.launch));
  return {run.part_from ? "Part of the run" : "Wall time", text};
}

std::string init_text(const Report& report) {
  if (!report.init_mean || !report.init_max)
    return report.run.part_from ? "not in this part" : "not in the trace";
  const std::string mean = words::seconds(*report.init_mean), most = words::seconds(*report.init_max);
  return mean == most ? mean : fmt::format("{} on average, {} on the slowest rank", mean, most);
}

Section figures_section(const Report& report, const Amounts& amounts) {
  Facts facts{{{"Job", job_text(*report.run.job, amounts.width)},
               wall_time_line(report.run),
               {"MPI_Init", init_text(report)},
               {"Communication/computation", ratio_text(report)}}};
  std::ranges::move(first_of(further_figures(report).lines, amounts.figures),
                    std::back_inserter(facts.lines));
  return {"Figures", {facts}};
}

// To share work out is one remedy; to need less of it may be another.
bool has_remedy_for(const Report& report, const PlaceShare& place) {
  return std::ranges::any_of(report.findings, [&](const Finding& finding) {
    return finding.reason() && finding.reason() != Reason::serial_stage && finding.reason() != Reason::work &&
           !finding.places.empty() && finding.places[0].identity() == place.identity() &&
           3 * finding.seconds >= place.seconds;
  });
}

Section places_section(const Report& report, const Amounts& amounts) {
  constexpr std::size_t for_figures = 17;  // "  0.35 s, 5.1%  "
  const Run& run = report.run;
  const PlaceShares first = first_places(report.places);
  Facts facts;
  for (const PlaceShare& place : first_of(first, amounts.places)) {
    facts.lines.emplace_back(fmt::format("{}, {}", words::seconds(place.seconds),
                                         words::percent(place.seconds / seconds(run.wall))),
                             amounts.width == lines::any_width
                                 ? wording::described(place)
                                 : wording::described(place, amounts.width - for_figures));
  }
  Section section{"Where in the code", {facts}, true};
  if (amounts.hints == 0) return section;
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

Section causes_section(const Run& run, const Amounts& amounts) {
  const views::CauseBars chart{.bars = {{run.name, run.causes, recording_of(run)}},
                               .terminal_rows = amounts.causes};
  return {run.estimate ? "Where the wall time went, as an estimate" : "Where the wall time went", {chart}};
}

// One fault can lose time to several causes. It is spelt out once, and the details keep the rest.
std::vector<Finding> without_repeats(std::vector<Finding> findings) {
  for (auto later = findings.begin(); later != findings.end(); ++later) {
    const auto first = std::find_if(findings.begin(), later, [&](const Finding& one) {
      return one.reason() && one.reason() == later->reason() && one.advice == later->advice;
    });
    if (first == later) continue;
    const auto number = first - findings.begin() + 1;
    later->details.insert(0, later->evidence + (later->details.empty() ? "" : "\n"));
    later->heading = fmt::format("More of finding {}", number);
    later->evidence = fmt::format(R"(This part counts under "{}", and that one under "{}".)",
                                  words_of(later->cause).label, words_of(first->cause).label);
    later->advice = "The same.";
  }
  return findings;
}

Section findings_section(const Report& report, const Amounts& amounts) {
  const Run& run = report.run;
  Section section{"Findings",
                  {views::Findings{without_repeats(first_of(report.findings, amounts.findings)),
                                   seconds(run.wall + long_launch(run))}}};
  if (!run.job->recorded_by_mpiwhy || run.running || ended_early(run) || amounts.hints < 2) return section;
  if (std::ranges::any_of(report.findings, [](const Finding& finding) { return finding.fix.has_value(); }))
    section.blocks.emplace_back(views::Paragraph{
        "To try the fixes and keep those that work, put `mpiwhy tune --` before the job's command."});
  return section;
}

Section with_rows(Section section, std::size_t rows) {
  for (views::Block& block : section.blocks) {
    if (auto* table = std::get_if<views::Table>(&block))
      table->terminal_rows = std::min(table->terminal_rows, rows);
  }
  return section;
}

}  // namespace

Facts further_figures(const Report& report) {
  const Run& run = report.run;
  Facts facts;
  if (report.link_check) facts.lines.emplace_back("Link", report.link_check->explanation);
  for (const auto& [name, text] :
       {std::pair("GPUs", wording::gpu_use(run)), {"Waiting for a GPU", wording::gpu_waits(run)}}) {
    if (!text.empty()) facts.lines.emplace_back(name, text);
  }
  if (const auto busy = cpus_busy(run); busy && run.job->cpus_given)
    facts.lines.emplace_back(
        "Cores", fmt::format("{:.4g} given, {:.1f} computing on average", *run.job->cpus_given, *busy));
  if (const auto& step = run.course.step)
    facts.lines.emplace_back("Repeating step", fmt::format("{}, {} times", phrases::time(step->length),
                                                           words::number(step->count)));
  if (run.course.periods.size() > 1)
    facts.lines.emplace_back("Changes over time", fmt::format("{} periods; --from and --to explain a part",
                                                              run.course.periods.size()));
  return facts;
}

views::Document leading_document(const Report& report, const Amounts& amounts) {
  const Run& run = report.run;
  views::Document document{lines::shortened("mpiwhy report: " + run.name, amounts.width), report.verdict};
  std::vector<Section>& sections = document.sections;
  if (report.hang || (!run.unfinished.empty() && !run.running))
    sections.push_back(with_rows(stopped_job_section(report), amounts.stopped_rows));
  if (!report.places.empty()) sections.push_back(places_section(report, amounts));
  if (!report.findings.empty()) sections.push_back(findings_section(report, amounts));
  sections.push_back(figures_section(report, amounts));
  if (amounts.causes > 0) sections.push_back(causes_section(run, amounts));
  return document;
}

views::Document report_document(const Report& report) {
  views::Document document = leading_document(report, {});
  std::ranges::move(detail_sections(report), std::back_inserter(document.sections));
  return document;
}

}  // namespace mpiwhy
