#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/compare/timed_scaling.hpp"
#include "analyzer/views/json.hpp"

namespace mpiwhy::compare {
namespace {

using views::Json, views::or_null;

constexpr std::size_t most_findings_shown = 3;

std::optional<double> in_seconds(const TimedScaling& scaling, double cost) {
  return scaling.is_rate ? std::nullopt : std::optional(cost);
}

bool has_core_hours(const TimedScaling& scaling) { return !scaling.is_rate && scaling.runs[0].counts.cores; }

std::optional<double> host_cost_s(const TimedScaling& scaling, const TimedRun& run) {
  return run.twin ? in_seconds(scaling, scaling.cost_of_hosts(run)) : std::nullopt;
}

std::vector<const TimedRun*> by_size(const TimedScaling& scaling) {
  std::vector<const TimedRun*> runs;
  runs.reserve(scaling.runs.size());
  for (const TimedRun& run : scaling.runs) runs.push_back(&run);
  std::ranges::stable_sort(runs, {},
                           [](const TimedRun* run) { return std::pair(run->counts.hosts, run->size); });
  return runs;
}

// The base, the fastest run, and the run that loses most, with its twin.
std::vector<std::string> record_commands(const TimedScaling& scaling) {
  const auto worst =
      std::ranges::max_element(scaling.runs, {}, [](const TimedRun& run) { return run.loss * run.size; });
  std::set<std::size_t> chosen = {scaling.base, scaling.fastest,
                                  static_cast<std::size_t>(worst - scaling.runs.begin())};
  if (worst->twin) chosen.insert(*worst->twin);
  std::vector<std::string> commands;
  std::string comparison = scaling.weak ? "mpiwhy scaling --weak" : "mpiwhy scaling";
  for (const std::size_t index : chosen) {
    const auto& [ranks, hosts, threads, cores] = scaling.runs[index].counts;
    std::string folder = scaling.runs[index].layout;
    std::erase(folder, ',');
    std::ranges::replace(folder, ' ', '-');
    std::string command = threads ? fmt::format("OMP_NUM_THREADS={} mpirun", *threads) : "mpirun";
    command += ranks ? fmt::format(" -np {}", *ranks) : " -np RANKS";
    if (ranks && hosts) command += fmt::format(" --map-by ppr:{}:node", (*ranks + *hosts - 1) / *hosts);
    if (threads > 1U) command += fmt::format("{}:pe={}", ranks && hosts ? "" : " --map-by slot", *threads);
    commands.push_back(fmt::format("{} mpiwhy record -o run-{} ./app", command, folder));
    comparison += fmt::format(" run-{}", folder);
  }
  commands.push_back(comparison);
  return commands;
}

views::Table run_table(const TimedScaling& scaling) {
  const auto any = [&](auto test) { return std::ranges::any_of(scaling.runs, test); };
  const bool has_repeats = any([](const TimedRun& run) { return run.repeats > 1; });
  const bool has_twins = any([](const TimedRun& run) { return run.twin.has_value(); }) && !scaling.is_rate;
  const Layout& layout = scaling.runs.front().counts;
  views::Table table{{}, {}, 100};
  for (const TimedRun* run : by_size(scaling)) {
    auto& row = table.rows.emplace_back();
    const auto add = [&](bool wanted, const std::string& column, const views::Cell& cell) {
      if (wanted && table.rows.size() == 1) table.columns.push_back(column);
      if (wanted) row.push_back(cell);
    };
    const auto value = [&](double figure) {
      return scaling.is_rate ? fmt::format("{:.6g}", figure) : scaling.shown(figure);
    };
    const char* const hosts_by = layout.threads ? "Hosts x ranks x threads" : "Hosts x ranks";
    add(true,
        layout.hosts && layout.ranks     ? hosts_by
        : layout.threads && layout.ranks ? "Ranks x threads"
                                         : "Run",
        {run->layout + (run->is_outlier ? " (outlier)" : "")});
    add(layout.cores && (layout.hosts || layout.threads), "Cores", views::count_cell(run->counts.cores));
    add(true, scaling.is_rate ? scaling.measure : "Time", {value(run->value), run->value});
    add(has_repeats, "Repeats",
        {run->repeats > 1 ? fmt::format("{}: {} to {}", run->repeats, value(run->least), value(run->greatest))
                          : "1"});
    add(has_core_hours(scaling), "Core-hours", views::core_hours_cell(run->core_hours()));
    add(true, scaling.weak ? "Scaled speedup" : "Speedup", views::number_cell(run->speedup, 2));
    add(true, "Efficiency", views::percent_cell(run->efficiency));
    add(!scaling.is_rate, "Lost", views::seconds_cell(run->loss));
    // Above 100% the run is slower than the base, which no serial part explains.
    add(!scaling.weak, "Serial fraction",
        views::percent_cell(run->serial_fraction <= 1 ? run->serial_fraction : std::nullopt));
    add(has_twins, "Crossing hosts", views::change_cell(host_cost_s(scaling, *run)));
  }
  return table;
}

views::Document scaling_document(const TimedScaling& scaling) {
  const std::vector<std::string> sentences = conclusions(scaling);
  views::Document document{fmt::format("mpiwhy scaling{}: {}, by '{}'", scaling.weak ? " --weak" : "",
                                       scaling.name, scaling.measure),
                           sentences.front()};
  const bool has_repeats =
      std::ranges::any_of(scaling.runs, [](const TimedRun& run) { return run.repeats > 1; });
  document.sections.push_back(
      {has_repeats ? "Runs (the median of the repeats)" : "Runs", {run_table(scaling)}});
  std::vector<const TimedRun*> with_findings = by_size(scaling);
  std::erase_if(with_findings, [](const TimedRun* run) { return run->findings.empty(); });
  std::ranges::stable_sort(with_findings, {},
                           [&](const TimedRun* run) { return -scaling.cost_of_hosts(*run); });
  views::Findings findings;
  for (std::size_t i = 0; i < std::min(with_findings.size(), most_findings_shown); ++i) {
    Finding& finding = findings.findings.emplace_back(with_findings[i]->findings.front());
    finding.evidence = fmt::format("At {}. {}", with_findings[i]->layout, finding.evidence);
    if (i > 0) finding.advice.clear();
  }
  views::Section inferred{"Inferred from the timings alone"};
  if (!findings.findings.empty()) inferred.blocks.emplace_back(findings);
  for (std::size_t i = 1; i < sentences.size(); ++i)
    inferred.blocks.emplace_back(views::Paragraph{sentences[i]});
  if (!inferred.blocks.empty()) document.sections.push_back(inferred);
  document.sections.push_back(
      {"To measure the causes",
       {views::Paragraph{"Timings only let causes be inferred. Record these runs, with your own program and "
                         "launcher (the flags are Open MPI's):"},
        views::Verbatim{record_commands(scaling)}}});
  return document;
}

Json scaling_json(const TimedScaling& scaling) {
  Json json;
  json["inferred"] = true;
  json["weak"] = scaling.weak;
  json["measure"] = scaling.measure;
  for (const TimedRun& run : scaling.runs) {
    Json& entry = json["runs"].emplace_back();
    entry["name"] = run.layout;
    entry["ranks"] = or_null(run.counts.ranks);
    entry["hosts"] = or_null(run.counts.hosts);
    entry["threads"] = or_null(run.counts.threads);
    entry["cores"] = or_null(run.counts.cores);
    entry["wall_s"] = or_null(in_seconds(scaling, run.cost));
    entry["core_hours"] = has_core_hours(scaling) ? Json(run.core_hours()) : Json();
    entry["rate"] = scaling.is_rate ? Json(run.value) : Json();
    entry["repeats"] = {{"count", run.repeats}, {"min", run.least}, {"max", run.greatest}};
    entry["speedup"] = run.speedup;
    entry["efficiency"] = run.efficiency;
    entry["loss_s"] = or_null(in_seconds(scaling, run.loss));
    entry["serial_fraction"] = or_null(run.serial_fraction);
    entry["crossing_hosts_s"] = or_null(host_cost_s(scaling, run));
    entry["outlier"] = run.is_outlier;
    entry["causes_s"] = nullptr;
    entry["findings"] = views::to_json(run.findings);
  }
  json["base"] = scaling.base;
  json["fastest"] = scaling.fastest;
  json["economical"] =
      &(scaling.weak ? largest_efficient(scaling.runs) : economical_of(scaling.runs)) - scaling.runs.data();
  json["serial_fraction"] = or_null(scaling.serial_fraction);
  json["conclusions"] = conclusions(scaling);
  json["commands"] = record_commands(scaling);
  return json;
}

views::Table scaling_csv(const TimedScaling& scaling) {
  return views::table_of(scaling_json(scaling)["runs"],
                         {"name", "ranks", "hosts", "threads", "cores", "wall_s", "rate",
                          "repeats=/repeats/count", "min=/repeats/min", "max=/repeats/max", "speedup",
                          "efficiency", "loss_s", "serial_fraction", "crossing_hosts_s"});
}

}  // namespace

views::Answer answer_for(const TimedScaling& scaling) {
  return {scaling.warnings, [&scaling] { return scaling_json(scaling); },
          [&scaling] { return scaling_document(scaling); }, [&scaling] { return scaling_csv(scaling); },
          [&scaling] {
            const TimedRun& base = scaling.runs[scaling.base];
            return speedup_picture({scaling.runs.begin(), scaling.runs.end()}, base.size,
                                   base.counts.cores ? "Cores" : "Hosts", scaling.weak);
          }};
}

}  // namespace mpiwhy::compare
