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

// Of a loss or a finding; a smaller part is left to JSON.
constexpr double least_share_told = 0.15;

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
    if (!is_exceptional(cause)) columns.push_back(column_of(cause));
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
    // Of two middle repeats the quicker is shown, and would seem to beat the base that it stands for.
    const auto figure = [&](double Timed::*member, double of_base) {
      return &scaled == &scaling.runs[scaling.base] && scaled.is_compared ? of_base
                                                                          : if_compared(scaled, member);
    };
    table.rows.push_back({{scaled.run.name},
                          {scaled.layout},
                          views::seconds_cell(scaled.cost),
                          views::core_hours_cell(scaled.core_hours()),
                          views::number_cell(figure(&Timed::speedup, 1), 2),
                          views::percent_cell(figure(&Timed::efficiency, 1)),
                          views::seconds_cell(figure(&Timed::loss, 0)),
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

// Two runs may have one layout, and differ in their binding or launcher.
std::string title_of(const Scaling& scaling, const ScaledRun& scaled) {
  const auto alike = std::ranges::count_if(scaling.runs, [&](const ScaledRun& other) {
    return other.speaks_for_layout && other.layout == scaled.layout;
  });
  return alike > 1 ? fmt::format("{} ({})", scaled.layout, scaled.run.name) : scaled.layout;
}

double more_recording(const Scaling& scaling, const ScaledRun& scaled) {
  const ScaledRun& base = scaling.runs[scaling.base];
  return compare::more_recording(scaled.run, base.run, scaled.ideal_factor(base, scaling.weak));
}

// What a finding says, apart from its figures.
struct Gist {
  Cause cause{};
  std::vector<std::pair<Reason, Basis>> reasons;
  std::string place;
  std::vector<std::string> hosts, processes;  // that it singles out

  auto operator<=>(const Gist&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};

// None unless all of it is explained: what is unknown in two runs is not known to be the same.
std::optional<Gist> gist_of(const Finding& finding, const ScaledRun& scaled) {
  Gist gist{.cause = finding.cause, .processes = finding.processes};
  for (const Part& part : finding.parts) {
    if (part.seconds < least_share_told * finding.seconds) break;
    if (!part.reason) return std::nullopt;
    gist.reasons.emplace_back(*part.reason, part.basis);
  }
  if (!finding.places.empty()) gist.place = finding.places[0].identity();
  if (finding.hosts.size() < scaled.host_count()) gist.hosts = finding.hosts;
  return gist.reasons.empty() ? std::nullopt : std::optional(gist);
}

views::Facts against_base(const Scaling& scaling, const ScaledRun& scaled,
                          std::span<const Finding> findings) {
  const ScaledRun& base = scaling.runs[scaling.base];
  views::Facts changes;
  for (const Finding& finding : findings) {
    const double own = cost_of(scaled.run, finding.cause), in_base = cost_of(base.run, finding.cause);
    // Where the base has next to none of it, the finding's own figure says all.
    if (in_base >= least_finding_share * own)
      changes.lines.emplace_back(
          words_of(finding.cause).label,
          wording::against_perfect_scaling(own, finding.seconds, in_base, base.layout));
  }
  return changes;
}

// Each run's largest cause comes first. One that was spelt out for another run is only referred to.
void add_reasons(const Scaling& scaling, std::span<const ScaledRun* const> losers,
                 views::Sections& sections) {
  struct Told {
    std::string run, advice;
  };
  std::map<Gist, Told> told;
  for (const ScaledRun* scaled : losers) {
    const std::string title = title_of(scaling, *scaled);
    std::vector<Finding> shown;
    for (const Finding& whole : scaled->findings) {
      if (!shown.empty() && whole.seconds < least_share_told * scaled->loss) break;
      Finding& finding = shown.emplace_back(whole);
      const std::optional<Gist> gist = gist_of(finding, *scaled);
      if (!gist) continue;
      const auto [first, is_new] = told.try_emplace(*gist, Told{title, finding.advice});
      if (is_new) continue;
      finding.evidence =
          fmt::format("As in {} above, the reason is {}.", first->second.run, finding.phrase());
      finding.details.clear();
      if (finding.advice == first->second.advice) finding.advice.clear();
    }
    sections.push_back(
        {fmt::format("Why {} loses {}", title, words::seconds(scaled->loss)),
         findings_blocks(shown, scaled->causes, more_recording(scaling, *scaled), scaled->loss)});
    if (views::Facts changes = against_base(scaling, *scaled, shown); !changes.lines.empty())
      sections.back().blocks.emplace_back(std::move(changes));
    if (const views::Facts places = grown_places_of(scaled->places, scaled->loss); !places.lines.empty())
      sections.push_back({"Places that grew in " + title, {places}, true});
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
    bars.bars.push_back({title_of(scaling, scaled), scaled.causes, more_recording(scaling, scaled)});
  }
  std::ranges::stable_sort(losers, std::greater(), &ScaledRun::loss);
  add_reasons(scaling, losers, document.sections);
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
