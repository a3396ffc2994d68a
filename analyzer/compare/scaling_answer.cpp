#include "analyzer/compare/scaling.hpp"
#include "analyzer/findings/phrases.hpp"
#include "analyzer/views/json.hpp"

namespace mpiwhy::compare {
namespace {

using views::Json;

Json scaling_json(const Scaling& scaling) {
  Json runs = Json::array();
  for (const ScaledRun& scaled : scaling.runs) {
    runs.push_back({{"name", scaled.run.name},
                    {"ranks", scaled.ranks()},
                    {"hosts", views::or_null(scaled.hosts)},
                    {"wall_s", scaled.cost},
                    {"finished", scaled.finished},
                    {"speedup", scaled.speedup},
                    {"efficiency", scaled.efficiency},
                    {"comm_comp_ratio", views::or_null(communication_ratio(scaled.run))},
                    {"loss_s", scaled.loss},
                    {"spread_s", views::or_null(scaled.spread)},
                    {"causes_s", views::to_json(scaled.causes)},
                    {"findings", views::to_json(scaled.findings)}});
  }
  return {{"verdict", scaling.verdict},
          {"weak", scaling.weak},
          {"base", scaling.base},
          {"fastest", scaling.fastest},
          {"recommended", scaling.recommended},
          {"runs", runs}};
}

views::Table scaling_csv(const Scaling& scaling) {
  std::vector<std::string> columns{"name",       "ranks",           "hosts",  "wall_s",  "speedup",
                                   "efficiency", "comm_comp_ratio", "loss_s", "spread_s"};
  for (const Cause cause : all_causes) columns.push_back(fmt::format("{0}_s=/causes_s/{0}", name_of(cause)));
  return views::table_of(scaling_json(scaling)["runs"], columns);
}

views::Table runs_table(const Scaling& scaling) {
  const bool repeats =
      std::ranges::any_of(scaling.runs, [](const ScaledRun& run) { return run.spread.has_value(); });
  views::Table table{{"Run", "Layout", "Wall", "Speedup", "Efficiency", "Comm/comp", "Loss", "Largest cause"},
                     {},
                     scaling.runs.size()};
  if (repeats) table.columns.insert(table.columns.end() - 1, "Spread");
  for (const ScaledRun& scaled : scaling.runs) {
    std::string cause = scaled.findings.empty() ? "" : std::string(name_of(scaled.findings[0].cause));
    if (scaled.loss > 0 && scaled.loss <= scaled.spread.value_or(0)) cause = "(within the spread)";
    if (scaled.run.clipped_at) cause = "(timeline ends early)";
    if (!scaled.finished) cause = "(did not finish)";
    if (&scaled == &scaling.runs[scaling.base]) cause = "(base)";
    auto& row = table.rows.emplace_back(
        std::vector<views::Cell>{{scaled.run.name},
                                 {scaled.layout},
                                 views::seconds_cell(scaled.cost),
                                 views::number_cell(scaled.speedup, 2),
                                 views::percent_cell(scaled.efficiency),
                                 views::number_cell(communication_ratio(scaled.run), 2),
                                 views::seconds_cell(scaled.loss)});
    if (repeats) row.push_back(views::seconds_cell(scaled.spread));
    row.push_back({cause});
  }
  return table;
}

views::Document scaling_document(const Scaling& scaling) {
  const std::string method = fmt::format(
      "A layout is hosts x ranks per host. The loss is the time above perfect {} scaling from {}.",
      scaling.weak ? "weak" : "strong", scaling.runs[scaling.base].layout);
  views::Document document{
      "mpiwhy scaling", scaling.verdict, {{"", {runs_table(scaling), views::Paragraph{method}}}}};
  std::vector<const ScaledRun*> losers;
  views::CauseBars bars;
  for (const ScaledRun& scaled : scaling.runs) {
    if (scaled.findings.empty()) continue;
    losers.push_back(&scaled);
    bars.bars.emplace_back(scaled.layout, scaled.causes);
  }
  std::ranges::stable_sort(losers, std::greater(), &ScaledRun::loss);
  // The worst runs each say their first finding; beyond that, only what is new and large is spelt out.
  constexpr std::ptrdiff_t always_explained = 2;
  constexpr double least_share_told = 0.15;
  std::vector<std::pair<Cause, std::optional<Reason>>> told;
  for (const ScaledRun* const& scaled : losers) {
    std::vector<Finding> news;
    for (const Finding& finding : scaled->findings) {
      const bool first = &finding == scaled->findings.data();
      const bool is_new = std::ranges::count(told, std::pair(finding.cause, finding.reason())) == 0;
      if (first ? !is_new && &scaled - losers.data() >= always_explained
                : !is_new || finding.seconds < least_share_told * scaled->loss)
        continue;
      told.emplace_back(finding.cause, finding.reason());
      news.push_back(finding);
    }
    if (news.empty()) continue;
    document.sections.push_back({fmt::format("Why {} loses {}", scaled->layout, words::seconds(scaled->loss)),
                                 {views::Findings{news, scaled->loss}}});
  }
  if (!bars.bars.empty()) document.sections.push_back({"Each run's loss by cause", {bars}});
  return document;
}

}  // namespace

views::Answer answer_for(const Scaling& scaling) {
  return {scaling.warnings, [&] { return scaling_json(scaling); }, [&] { return scaling_document(scaling); },
          [&] { return scaling_csv(scaling); },
          [&] {
            return speedup_picture({scaling.runs.begin(), scaling.runs.end()},
                                   scaling.runs[scaling.base].size, "Ranks", scaling.weak);
          }};
}

}  // namespace mpiwhy::compare
