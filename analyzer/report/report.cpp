#include "analyzer/report/report.hpp"

#include "analyzer/report/first_screen.hpp"
#include "analyzer/report/pictures/pictures.hpp"
#include "analyzer/report/verdict.hpp"
#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/views/json.hpp"
#include "analyzer/wording/caveats.hpp"
#include "analyzer/wording/findings.hpp"
#include "analyzer/wording/phrases.hpp"
#include "analyzer/wording/places.hpp"

namespace mpiwhy {
namespace {

LinkCheck check_link(const Run& run, double limit) {
  // Room for the error of the hosts' clocks.
  constexpr double tolerance = 1.05;

  LinkCheck check{limit, run.links.network.achieved, run.job->known_hosts() == 1U};
  check.exceeds = check.achieved.value_or(0) > tolerance * limit;
  const std::string link = words::bit_rate(limit);
  if (check.one_host) {
    check.explanation = fmt::format("All ranks were on one host, {}, so no data crossed the {} link.",
                                    run.job->hosts[0].name, link);
    if (run.links.local.achieved) {
      check.explanation += fmt::format(" The {} between them is the speed of memory.",
                                       words::bit_rate(*run.links.local.achieved));
    }
  } else if (!check.achieved) {
    check.explanation =
        fmt::format("The trace shows no large message between hosts to compare with {}.", link);
  } else if (check.exceeds) {
    check.explanation = fmt::format(
        "Data left one host at {}, more than a {} link can carry. It used a faster or a second link, or the "
        "hosts are one machine.",
        words::bit_rate(*check.achieved), link);
  } else if (*check.achieved > limit) {
    check.explanation = fmt::format("Data crossed between hosts at the full speed of the {} link.", link);
  } else {
    check.explanation =
        fmt::format("Data crossed between hosts at up to {}, {} of the {} link.",
                    words::bit_rate(*check.achieved), words::percent(*check.achieved / limit), link);
  }
  return check;
}

views::Table causes_table(const Report& report) {
  views::Table table{{"cause", "seconds", "share", "reason", "evidence", "advice", "basis"}};
  for (const Cause cause : all_causes) {
    if (!report.run.causes.lists(cause)) continue;
    const std::optional<double> time = report.run.causes[cause];
    const auto found = std::ranges::find(report.findings, cause, &Finding::cause);
    const Finding finding = found == report.findings.end() ? Finding() : *found;
    const auto reason = finding.reason();
    const bool has_share = time && report.run.wall > Time{};
    table.rows.push_back(
        {{std::string(name_of(cause))},
         views::seconds_cell(time),
         views::percent_cell(has_share ? std::optional(*time / seconds(report.run.wall)) : std::nullopt),
         {std::string(reason ? row_of(*reason).name : "")},
         {finding.whole_evidence()},
         {finding.whole_advice()},
         {std::string(finding.parts.empty() ? "" : name_of(finding.parts[0].basis))}});
  }
  return table;
}

}  // namespace

PlaceShares first_places(const PlaceShares& places) {
  constexpr std::size_t fewest = 3, most = 5;
  const double total = seconds_of(places);
  PlaceShares first;
  for (const PlaceShare& place : places) {
    if (first.size() < most && place.seconds >= (first.size() < fewest ? 0.01 : least_finding_share) * total)
      first.push_back(place);
  }
  return first;
}

Report make_report(Run run, std::optional<double> link) {
  Report report{.places = places_of(run),
                .findings = findings_of(run),
                .warnings = caveats_of(run),
                .functions = functions_of(run),
                .code = code_of(run),
                .compute = run.mean_seconds(own_compute),
                .communication = mean_communication(run),
                .ratio = communication_ratio(run),
                .hang = hang_of(run)};
  if (run.causes[Cause::startup] && run.part_from.value_or(Time{}) == Time{}) {
    report.init_mean = run.mean_seconds(&RankFigures::init_time);
    report.init_max = seconds(run.most(&RankFigures::init_time));
  }
  if (link) {
    report.link_check = check_link(run, *link);
    if (report.link_check->exceeds || report.link_check->one_host)
      report.warnings.push_back(report.link_check->explanation);
  }
  if (std::string names = wording::on_missing_names(first_places(report.places)); !names.empty())
    report.warnings.push_back(std::move(names));
  report.run = std::move(run);
  report.verdict = verdict_of(report);
  return report;
}

views::Answer answer_of(const Report& report) {
  return {report.warnings,
          [&] { return report_json(report); },
          [&] { return report_document(report); },
          [&] { return causes_table(report); },
          [&] { return pictures::sections_of(report.run); },
          [&](std::size_t width, std::size_t height) { return first_screen(report, width, height); }};
}

}  // namespace mpiwhy
