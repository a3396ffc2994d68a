#include "analyzer/compare/excess.hpp"
#include "analyzer/compare/grown_places.hpp"
#include "analyzer/compare/scaling.hpp"
#include "analyzer/model/cores.hpp"
#include "analyzer/views/json.hpp"
#include "analyzer/wording/comparisons.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::compare {
namespace {

using views::Json;

bool has_threads(const Scaling& scaling) {
  return std::ranges::any_of(scaling.runs,
                             [](const ScaledRun& scaled) { return threads_of(scaled.run) > 1; });
}

std::string verdict_with_outlook(const Scaling& scaling) {
  return scaling.extrapolation.points.empty() ? scaling.verdict
                                              : scaling.verdict + ' ' + scaling.extrapolation.conclusion;
}

std::optional<double> if_compared(const ScaledRun& scaled, double Timed::*figure) {
  return scaled.is_compared ? std::optional(scaled.*figure) : std::nullopt;
}

Json scaling_json(const Scaling& scaling) {
  Json runs = Json::array();
  for (const ScaledRun& scaled : scaling.runs) {
    runs.push_back({{"name", scaled.run.name},
                    {"ranks", scaled.ranks()},
                    {"threads", threads_of(scaled.run)},
                    {"hosts", views::or_null(scaled.hosts)},
                    {"wall_s", scaled.cost},
                    {"core_hours", scaled.core_hours()},
                    {"finished", scaled.finished},
                    {"same_work", scaled.same_work},
                    {"speedup", views::or_null(if_compared(scaled, &Timed::speedup))},
                    {"efficiency", views::or_null(if_compared(scaled, &Timed::efficiency))},
                    {"comm_comp_ratio", views::or_null(communication_ratio(scaled.run))},
                    {"loss_s", views::or_null(if_compared(scaled, &Timed::loss))},
                    {"spread_s", views::or_null(scaled.spread)},
                    {"host_worth_ranks", views::or_null(scaled.host_worth)},
                    {"causes_s", views::to_json(scaled.causes)},
                    {"places", views::to_json(scaled.places)},
                    {"findings", views::to_json(scaled.findings)}});
  }
  Json extrapolated;
  for (const Extrapolated& point : scaling.extrapolation.points)
    extrapolated.push_back({{"ranks", point.ranks},
                            {"wall_s", point.wall},
                            {"low_s", point.low},
                            {"high_s", point.high},
                            {"causes_s", views::to_json(point.causes)}});
  const auto& limit = scaling.extrapolation.limit;
  return {{"verdict", verdict_with_outlook(scaling)},
          {"weak", scaling.weak},
          {"base", scaling.base},
          {"fastest", scaling.fastest},
          {"recommended", scaling.recommended},
          {"economical", scaling.economical},
          {"runs", runs},
          {"extrapolated", extrapolated},
          {"limiting_cause", limit ? Json(name_of(*limit)) : Json()}};
}

views::Table scaling_csv(const Scaling& scaling) {
  std::vector<std::string> columns{"name",       "ranks",           "hosts",  "wall_s",  "speedup",
                                   "efficiency", "comm_comp_ratio", "loss_s", "spread_s"};
  const auto column_of = [](Cause cause) { return fmt::format("{0}_s=/causes_s/{0}", name_of(cause)); };
  for (const Cause cause : all_causes) {
    if (cause != Cause::untraced) columns.push_back(column_of(cause));
  }
  // Scripts count on the places of the columns, so later ones go last.
  columns.insert(columns.end(), {"core_hours", column_of(Cause::untraced), "same_work"});
  Json runs = scaling_json(scaling)["runs"];
  for (Json& run : runs) run["causes_s"].emplace(name_of(Cause::untraced), nullptr);
  return views::table_of(runs, columns);
}

std::string note_on(const Scaling& scaling, const ScaledRun& scaled) {
  if (!scaled.finished) return "(did not finish)";
  if (!scaled.same_work) return "(other work)";
  if (&scaled == &scaling.runs[scaling.base]) return "(base)";
  if (scaled.run.clipped_at) return "(timeline ends early)";
  if (scaled.loss > 0 && scaled.loss <= scaled.spread.value_or(0)) return "(within the spread)";
  return scaled.findings.empty() ? "" : std::string(words_of(scaled.findings[0].cause).label);
}

views::Table runs_table(const Scaling& scaling) {
  views::Table table{{"Run", "Layout", "Wall time", "Core-hours", "Speedup", "Efficiency", "Loss", "Spread",
                      "Largest cause"},
                     {},
                     scaling.runs.size()};
  for (const ScaledRun& scaled : scaling.runs) {
    if (!scaled.speaks_for_layout) continue;
    table.rows.push_back({{scaled.run.name},
                          {scaled.layout},
                          views::seconds_cell(scaled.cost),
                          views::core_hours_cell(scaled.core_hours()),
                          views::number_cell(if_compared(scaled, &Timed::speedup), 2),
                          views::percent_cell(if_compared(scaled, &Timed::efficiency)),
                          views::seconds_cell(if_compared(scaled, &Timed::loss)),
                          views::seconds_cell(scaled.spread),
                          {note_on(scaling, scaled)}});
  }
  return without_unknown_columns(table);
}

views::Section extrapolation_section(const Extrapolation& extrapolation) {
  views::Table table{{"Ranks", "Wall time", "At best", "At worst"}, {}, extrapolation.points.size()};
  views::CauseBars bars;
  for (const Extrapolated& point : extrapolation.points) {
    table.rows.push_back({views::count_cell(point.ranks), views::seconds_cell(point.wall),
                          views::seconds_cell(point.low), views::seconds_cell(point.high)});
    bars.bars.push_back({words::counted(point.ranks, "rank"), point.causes});
  }
  return {"Extrapolated, not measured", {table, bars}};
}

// Each run's largest cause comes first. One that was spelt out for another run is only referred to.
void add_reasons(std::span<const ScaledRun* const> losers, views::Sections& sections) {
  constexpr double least_share_told = 0.15;
  std::map<std::pair<Cause, std::optional<Reason>>, std::string> told;
  for (const ScaledRun* scaled : losers) {
    std::vector<Finding> shown;
    for (Finding finding : scaled->findings) {
      if (!shown.empty() && finding.seconds < least_share_told * scaled->loss) break;
      if (const auto [first, is_new] = told.try_emplace({finding.cause, finding.reason()}, scaled->layout);
          !is_new) {
        finding.evidence = fmt::format("The same reason as in {} above.{}", first->second,
                                       wording::offset_to(finding.cause, scaled->causes, scaled->loss));
        finding.advice.clear();
      }
      shown.push_back(std::move(finding));
    }
    sections.push_back({fmt::format("Why {} loses {}", scaled->layout, words::seconds(scaled->loss)),
                        {views::Findings{shown, scaled->loss}}});
    if (const views::Facts places = grown_places_of(scaled->places, scaled->loss); !places.lines.empty())
      sections.push_back({"Places that grew in " + scaled->layout, {places}, true});
  }
}

views::Document scaling_document(const Scaling& scaling) {
  const bool has_repeats = !std::ranges::all_of(scaling.runs, &ScaledRun::speaks_for_layout);
  const std::string method = fmt::format(
      "A layout is hosts x ranks per host{}. The loss is the time above perfect {} scaling from {}.{}",
      has_threads(scaling) ? " x threads at work in each" : "", scaling.weak ? "weak" : "strong",
      scaling.runs[scaling.base].layout,
      has_repeats ? " Of repeats the middle one is shown; their spread is from the quickest to the slowest."
                  : "");
  views::Document document{"mpiwhy scaling",
                           verdict_with_outlook(scaling),
                           {{"", {runs_table(scaling), views::Paragraph{method}}}}};
  if (!scaling.extrapolation.points.empty())
    document.sections.push_back(extrapolation_section(scaling.extrapolation));
  std::vector<const ScaledRun*> losers;
  views::CauseBars bars{.axis = "Loss: the time above perfect scaling"};
  for (const ScaledRun& scaled : scaling.runs) {
    if (scaled.findings.empty() || !scaled.speaks_for_layout) continue;
    losers.push_back(&scaled);
    const ScaledRun& base = scaling.runs[scaling.base];
    bars.bars.push_back({scaled.layout, scaled.causes,
                         more_recording(scaled.run, base.run, scaled.ideal_factor(base, scaling.weak))});
  }
  std::ranges::stable_sort(losers, std::greater(), &ScaledRun::loss);
  add_reasons(losers, document.sections);
  if (!bars.bars.empty())
    document.sections.push_back({.heading = "Each run's loss by cause", .blocks = {bars}, .is_detail = true});
  return document;
}

}  // namespace

views::Answer answer_for(const Scaling& scaling) {
  return {scaling.warnings, [&] { return scaling_json(scaling); }, [&] { return scaling_document(scaling); },
          [&] { return scaling_csv(scaling); },
          [&] {
            std::vector<Timed> compared;
            std::ranges::copy_if(scaling.runs, std::back_inserter(compared), &ScaledRun::is_compared);
            if (compared.empty()) return views::Sections();
            return speedup_picture(compared, scaling.runs[scaling.base].size,
                                   has_threads(scaling) ? "Cores" : "Ranks", scaling.weak);
          }};
}

}  // namespace mpiwhy::compare
