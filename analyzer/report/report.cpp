#include "analyzer/report/report.hpp"

#include <sstream>

#include "analyzer/findings/caveats.hpp"
#include "analyzer/findings/findings.hpp"
#include "analyzer/findings/phrases.hpp"
#include "analyzer/views/json.hpp"

namespace mpiwhy {
namespace {

LinkCheck check_link(const Run& run, double limit) {
  // Room for the error of the hosts' clocks.
  constexpr double tolerance = 1.05;
  const Definitions& definitions = *run.definitions;
  LinkCheck check{limit, run.links.network.achieved,
                  definitions.hosts_known && definitions.hosts.size() == 1};
  check.exceeds = check.achieved.value_or(0) > tolerance * limit;
  const std::string link = words::bit_rate(limit);
  if (check.one_host) {
    check.explanation = fmt::format("All ranks were on one host, {}, so no data crossed the {} link.",
                                    definitions.hosts[0], link);
    if (run.links.local.achieved) {
      check.explanation += fmt::format(" The {} between them is the speed of memory.",
                                       words::bit_rate(*run.links.local.achieved));
    }
  } else if (!check.achieved) {
    check.explanation =
        fmt::format("The trace shows no large message between hosts to compare with {}.", link);
  } else if (check.exceeds) {
    check.explanation = fmt::format(
        "Data left one host at {}, more than a {} link can carry. It used a faster or a "
        "second link, or the hosts are one machine.",
        words::bit_rate(*check.achieved), link);
  } else {
    check.explanation =
        fmt::format("Data crossed between hosts at up to {}, {} of the {} link.",
                    words::bit_rate(*check.achieved), words::percent(*check.achieved / limit), link);
  }
  return check;
}

std::string verdict_of(const Report& report) {
  const Run& run = report.run;
  if (const auto mismatch = launcher_mismatch(run)) return *mismatch;
  const double wall = seconds(run.wall);
  std::string verdict;
  if (!run.unfinished.empty()) {
    const Unfinished& longest = *std::ranges::min_element(run.unfinished, {}, &Unfinished::since);
    verdict = fmt::format("The job did not finish: {} never returned, the first being rank {}'s {} at {}. ",
                          words::counted(run.unfinished.size(), "call"), longest.rank,
                          run.definitions->functions[longest.site.function],
                          phrases::time(longest.since - run.start));
  }
  const std::string computing = words::percent(wall > 0 ? run.causes[Cause::compute].value_or(0) / wall : 0);
  if (report.findings.empty()) {
    const bool doubts = std::ranges::any_of(all_causes, [&](Cause cause) {
      return run.causes[cause].value_or(0) >= least_finding_share * wall && !doubt_about(run, cause).empty();
    });
    return verdict +
           fmt::format("{} of the {} is computing, and {}.", computing, words::seconds(wall),
                       doubts ? "the trace cannot tell why the rest was lost" : "no other cause reaches 5%");
  }
  const Finding& first = report.findings.front();
  return verdict + fmt::format("The largest loss is {}: {} of {} ({}). Computing takes {}.",
                               in_a_few_words(first), words::seconds(first.seconds), words::seconds(wall),
                               words::percent(first.seconds / wall), computing);
}

views::Table causes_table(const Report& report) {
  views::Table table{{"cause", "seconds", "share", "reason", "evidence", "advice"}};
  for (const Cause cause : all_causes) {
    const std::optional<double> time = report.run.causes[cause];
    const auto found = std::ranges::find(report.findings, cause, &Finding::cause);
    const Finding finding = found == report.findings.end() ? Finding() : *found;
    const bool has_share = time && report.run.wall > Time{};
    table.rows.push_back(
        {{std::string(name_of(cause))},
         views::seconds_cell(time),
         views::percent_cell(has_share ? std::optional(*time / seconds(report.run.wall)) : std::nullopt),
         {finding.reason.value_or("")},
         {finding.evidence},
         {finding.advice}});
  }
  return table;
}

}  // namespace

std::map<std::string, FunctionFigures> functions_of(const Run& run) {
  std::map<std::string, FunctionFigures> functions;
  const auto add = [&](const std::string& name, const FunctionFigures& part) {
    FunctionFigures& sum = functions[name];
    sum = {sum.calls + part.calls, sum.sent + part.sent, sum.received + part.received, sum.time + part.time};
  };
  for (const SiteFigures& site : run.sites) {
    add(run.definitions->functions[site.site.function], {site.calls, site.sent, site.received, site.time});
  }
  for (const RankFigures& rank : run.ranks) {
    for (const auto& [name, totals] : run.definitions->properties(rank.rank, property::untraced_prefix)) {
      FunctionFigures part;
      std::int64_t nanoseconds = 0;
      std::istringstream(std::string(totals)) >> part.calls >> nanoseconds >> part.sent >> part.received;
      part.time = Time(nanoseconds);
      add(std::string(name), part);
    }
  }
  return functions;
}

std::optional<double> communication_ratio(const Run& run) {
  const double compute = run.mean_seconds(&RankFigures::compute);
  return compute > 0 ? std::optional(run.mean_seconds(&RankFigures::communication) / compute) : std::nullopt;
}

Report make_report(Run run, std::optional<double> link) {
  Report report{.findings = findings_of(run),
                .warnings = caveats_of(run),
                .functions = functions_of(run),
                .compute = run.mean_seconds(&RankFigures::compute),
                .communication = run.mean_seconds(&RankFigures::communication),
                .ratio = communication_ratio(run)};
  if (run.causes[Cause::startup]) {
    const auto init = [](const RankFigures& rank) { return rank.init_leave - rank.init_enter; };
    report.init_mean = run.mean_seconds(init);
    report.init_max = seconds(phrases::concerned(run, init).most);
  }
  if (link) {
    report.link_check = check_link(run, *link);
    if (report.link_check->exceeds || report.link_check->one_host)
      report.warnings.push_back(report.link_check->explanation);
  }
  report.run = std::move(run);
  report.verdict = verdict_of(report);
  return report;
}

views::Answer answer_of(const Report& report) {
  return {report.warnings, [&] { return report_json(report); }, [&] { return report_document(report); },
          [&] { return causes_table(report); }};
}

}  // namespace mpiwhy
