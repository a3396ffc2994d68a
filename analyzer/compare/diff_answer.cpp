#include "analyzer/compare/diff.hpp"
#include "analyzer/compare/excess.hpp"
#include "analyzer/compare/grown_places.hpp"
#include "analyzer/model/transport.hpp"
#include "analyzer/report/pictures/pictures.hpp"
#include "analyzer/rules/arguments.hpp"
#include "analyzer/views/json.hpp"
#include "analyzer/wording/comparisons.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::compare {
namespace {

using views::Json;

bool has_profiles(const Diff& diff) { return diff.a.has_profile() && diff.b.has_profile(); }

Json side_json(const Run& run) {
  return {{"name", run.name},
          {"ranks", run.job->ranks.size()},
          {"hosts", views::or_null(run.job->known_hosts())},
          {"wall_s", seconds(run.whole_wall())},
          {"launch_s", run.launch ? Json(seconds(*run.launch)) : Json()},
          {"network_bytes", views::or_null(message_bytes_between_hosts(run))}};
}

Json movers_json(const std::vector<Mover>& movers, bool with_library = false) {
  Json list = Json::array();
  for (const Mover& mover : movers) {
    list.push_back(
        {{"name", mover.name}, {"a_s", mover.a}, {"b_s", mover.b}, {"delta_s", mover.b - mover.a}});
    if (with_library) list.back()["library"] = mover.library;
  }
  return list;
}

Json diff_json(const Diff& diff) {
  return {{"verdict", diff.verdict},
          {"a", side_json(diff.a)},
          {"b", side_json(diff.b)},
          {"identical", diff.identical},
          {"delta_s", diff.delta},
          {"delta_percent", 100 * diff.change},
          {"spread_s", diff.repeats.are_several() ? Json(diff.repeats.spread()) : Json()},
          {"real", diff.is_comparable() ? views::or_null(diff.repeats.is_real()) : Json()},
          {"same_work", !diff.other_work},
          {"causes_s", views::to_json(diff.causes)},
          {"findings", views::to_json(diff.findings)},
          {"places", views::to_json(diff.places)},
          {"differences", views::to_json(diff.differences)},
          {"may_differ_unseen", may_differ_unseen(*diff.a.job, *diff.b.job)},
          {"functions", movers_json(diff.functions)},
          {"call_sites", movers_json(diff.call_sites)},
          {"code", has_profiles(diff) ? movers_json(diff.code, true) : Json()}};
}

views::Table diff_csv(const Diff& diff) {
  views::Table table{{"cause", "a_s", "b_s", "delta_s"}};
  for (const Cause cause : all_causes) {
    if (!diff.a.causes.lists(cause) && !diff.b.causes.lists(cause)) continue;
    table.rows.push_back({{std::string(name_of(cause))},
                          views::seconds_cell(diff.a.causes[cause]),
                          views::seconds_cell(diff.b.causes[cause]),
                          views::change_cell(diff.causes[cause])});
  }
  return table;
}

views::Table movers_table(const std::string& heading, const std::vector<Mover>& movers) {
  views::Table table{{heading, "A", "B", "Change"}, {}, 5};
  for (const Mover& mover : movers) {
    table.rows.push_back({{mover.name},
                          views::seconds_cell(mover.a),
                          views::seconds_cell(mover.b),
                          views::change_cell(mover.b - mover.a)});
  }
  return table;
}

views::Section rank_maps_section(const Diff& diff) {
  const std::array maps = {rank_map_of(diff.a), rank_map_of(diff.b)};
  constexpr std::size_t most_hosts = 200;
  views::Table table{{"Host in A", "Ranks", "Host in B", "Ranks"}};
  for (std::size_t i = 0; i < std::min(std::max(maps[0].size(), maps[1].size()), most_hosts); ++i) {
    auto& row = table.rows.emplace_back();
    for (const auto& map : maps) {
      row.push_back({i < map.size() ? map[i].first : ""});
      row.push_back({i < map.size() ? map[i].second : ""});
    }
  }
  const std::string crossing =
      fmt::format("Messages and collectives take {} between hosts in A, and {} in B.",
                  phrases::size(network_bytes_of(diff.a)), phrases::size(network_bytes_of(diff.b)));
  return {"Rank maps", {table, views::Paragraph{crossing}}};
}

views::Section findings_section(const Diff& diff) {
  views::Section section{
      fmt::format("Findings in {}, the slower run", diff.delta > 0 ? "B" : "A"),
      findings_blocks(diff.findings, diff.causes, more_recording(diff.b, diff.a, 1), diff.delta)};
  views::Facts costs;
  for (const Finding& finding : diff.findings) {
    const auto cost = [&](const Run& run, Time launch) {
      return words::seconds(cost_of(run, finding.cause) +
                            (finding.cause == Cause::startup ? seconds(launch) : 0));
    };
    costs.lines.emplace_back(
        words_of(finding.cause).label,
        fmt::format("{} in A, {} in B", cost(diff.a, diff.launch_a), cost(diff.b, diff.launch_b)));
  }
  section.blocks.emplace_back(costs);
  return section;
}

views::Document diff_document(const Diff& diff) {
  const auto side = [](const Run& run, std::size_t repeats) {
    return fmt::format("{}: {}, {}{}", run.name, layout_of(run), phrases::time(run.whole_wall()),
                       repeats > 1 ? fmt::format(", the middle of {} runs", repeats) : "");
  };
  views::Document document{"mpiwhy diff",
                           diff.verdict,
                           {{"",
                             {views::Facts{{{"A", side(diff.a, diff.repeats.a.size())},
                                            {"B", side(diff.b, diff.repeats.b.size())}}}}}}};
  if (diff.identical) return document;
  auto& sections = document.sections;
  if (const views::Facts places = grown_places_of(diff.places, diff.delta);
      diff.is_comparable() && !places.lines.empty())
    sections.push_back({diff.delta >= 0 ? "Places that grew" : "Places that shrank", {places}, true});
  if (diff.causes[Cause::compute])
    sections.push_back({"The change by cause",
                        {views::CauseBars{{{"B less A", diff.causes, more_recording(diff.b, diff.a, 1)}},
                                          "Change in wall time"}}});
  if (!diff.findings.empty()) sections.push_back(findings_section(diff));

  views::Table differences{{"Kind", "What", "A", "B"}, {}, diff.differences.size()};
  for (const Difference& difference : diff.differences) {
    const auto [kind, name, a, b] = wording::in_words(difference);
    differences.rows.push_back({{kind}, {name}, {a}, {b}});
  }
  sections.push_back({"What differs", {}});
  if (differences.rows.empty()) {
    sections.back().blocks.emplace_back(views::Paragraph{"Nothing that both traces record."});
  } else {
    sections.back().blocks.emplace_back(differences);
  }
  if (may_differ_unseen(*diff.a.job, *diff.b.job))
    sections.back().blocks.emplace_back(views::Paragraph{
        "Some arguments or settings could not be compared: they are left out, as they may be secrets."});
  if (std::ranges::count(diff.differences, "placement", &Difference::kind) > 0)
    sections.push_back(rank_maps_section(diff));
  sections.push_back(
      {"What moved most, per rank",
       {movers_table("Function", diff.functions), movers_table("Call site", diff.call_sites)}});
  if (!diff.code.empty())
    sections.back().blocks.insert(sections.back().blocks.begin(), movers_table("Outside MPI", diff.code));
  return document;
}

views::Sections diff_pictures(const Diff& diff) {
  if (diff.identical) return {};
  views::Sections sections = rank_map_picture(diff.a, diff.b);
  if (!has_profiles(diff)) return sections;
  views::PictureChoice choice{"Show",
                              {{"B against A", pictures::flame_graph_against(diff.b, diff.a, "B", "A")},
                               {"A against B", pictures::flame_graph_against(diff.a, diff.b, "A", "B")}}};
  if (diff.delta < 0) std::ranges::reverse(choice.pictures);
  sections.insert(sections.begin(), {"Time outside MPI", {choice}});
  return sections;
}

}  // namespace

views::Answer answer_for(const Diff& diff) {
  return {diff.warnings, [&] { return diff_json(diff); }, [&] { return diff_document(diff); },
          [&] { return diff_csv(diff); }, [&] { return diff_pictures(diff); }};
}

}  // namespace mpiwhy::compare
