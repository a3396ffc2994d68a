#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/benchmarks/diff.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/views/chart.hpp"

namespace mpiwhy::benchmarks {
namespace {

constexpr std::size_t most_benchmark_pictures = 24;

views::Scale message_sizes() { return {"Message size", views::bytes_tick, 2}; }

// The tables of one benchmark, from any of the logs, that share a picture.
struct CurveGroup {
  std::string benchmark;
  std::vector<std::pair<std::string, const Curve*>> curves;
  bool has_faults = false;
};

std::vector<CurveGroup> curve_groups(const std::vector<CheckedLog>& logs) {
  std::vector<CurveGroup> groups;
  std::map<std::string, std::size_t> open;
  for (const CheckedLog& log : logs) {
    for (const Curve& curve : log.curves) {
      if (curve.points.size() < 2 || !curve.points.back().bytes) continue;
      std::size_t& index = open.emplace(curve.benchmark, groups.size()).first->second;
      if (index < groups.size() && groups[index].curves.size() == views::series_colours.size())
        index = groups.size();
      if (index == groups.size()) groups.push_back({curve.benchmark});
      groups[index].curves.emplace_back(
          logs.size() > 1 ? fmt::format("{}: {}", log.name, curve.title) : curve.title, &curve);
      groups[index].has_faults = groups[index].has_faults || !curve.faults.empty();
    }
  }
  std::ranges::stable_sort(groups, std::greater{}, &CurveGroup::has_faults);
  return groups;
}

views::Series curve_series(const std::string& name, const Curve& curve, const char* colour, bool as_rate) {
  views::Series series{name, colour};
  for (const Point& point : curve.points) {
    const auto& value = as_rate ? point.bytes_per_second : point.seconds;
    if (!value || point.group > 0U) continue;
    const auto bytes = static_cast<double>(point.bytes.value_or(0));
    const std::string figure = as_rate ? fmt::format("{:.2f} MB/s", *value / 1e6) : words::seconds(*value);
    series.points.push_back({bytes, as_rate ? *value / 1e6 : *value,
                             fmt::format("{}: {}", views::bytes_tick(bytes), figure), point.faulty});
  }
  return series;
}

views::Picture rate_picture(const CurveGroup& group) {
  std::vector<views::Series> all;
  std::map<double, views::Series> limits;
  for (const auto& [name, curve] : group.curves) {
    const views::Series& series =
        all.emplace_back(curve_series(name, *curve, views::series_colours[all.size()], true));
    if (!curve->limit_bytes_per_second || series.points.empty()) continue;
    const double limit = *curve->limit_bytes_per_second / 1e6;
    // A limit far above the curve would flatten it.
    if (*curve->limit_bytes_per_second > 4 * curve->peak_bytes_per_second.value_or(0)) continue;
    limits[limit] = {fmt::format("Limit of the link, {} MB/s", views::plain_tick(limit)),
                     views::fault_colour,
                     {{series.points.front().x, limit}, {series.points.back().x, limit}},
                     views::Pen::dashed};
  }
  for (const auto& [limit, series] : limits) all.push_back(series);
  views::Picture picture = views::chart(all, message_sizes(), {"Rate in MB/s", views::plain_tick});
  const auto is_corrected = [](const auto& entry) {
    return std::ranges::count(entry.second->faults, FaultKind::overflow, &Fault::kind) > 0;
  };
  if (std::ranges::any_of(group.curves, is_corrected))
    picture.caption = "Rows that overflowed are drawn at their corrected rate.";
  return picture;
}

views::Picture time_picture(const CurveGroup& group) {
  std::vector<views::Series> all;
  for (const auto& [name, curve] : group.curves)
    all.push_back(curve_series(name, *curve, views::series_colours[all.size()], false));
  return views::chart(all, message_sizes(), {"Time", views::seconds_tick, 10});
}

views::Series step_series(const std::string& name, const formats::logs::NamdRun& run, const char* colour) {
  views::Series series{name, colour};
  for (const auto& timing : run.timings)
    series.points.push_back({timing.step - run.first_step, timing.step_s,
                             fmt::format("Step {:.0f}: {:g} s", timing.step, timing.step_s)});
  return series;
}

void add_namd_picture(views::Sections& sections, const std::vector<CheckedLog>& logs) {
  std::vector<views::Series> all;
  for (const CheckedLog& log : logs) {
    for (const auto& checked : log.namd_runs) {
      if (checked.run.timings.size() > 1 && all.size() < views::series_colours.size())
        all.push_back(step_series(log.name, checked.run, views::series_colours[all.size()]));
    }
  }
  if (!all.empty())
    sections.push_back(
        {"NAMD's time per step",
         {views::chart(all, {"Steps done", views::plain_tick}, {"Time per step", views::seconds_tick})}});
}

}  // namespace

views::Sections pictures_of(const std::vector<CheckedLog>& logs) {
  views::Sections sections;
  const std::vector<CurveGroup> groups = curve_groups(logs);
  for (std::size_t i = 0; i < std::min(groups.size(), most_benchmark_pictures); ++i) {
    const Curve& first = *groups[i].curves.front().second;
    views::Section& section =
        sections.emplace_back(views::Section{fmt::format("{} by message size", groups[i].benchmark)});
    if (first.peak_bytes_per_second) section.blocks.emplace_back(rate_picture(groups[i]));
    if (first.latency_s && (!first.peak_bytes_per_second || groups.size() == 1))
      section.blocks.emplace_back(time_picture(groups[i]));
  }
  if (groups.size() > most_benchmark_pictures)
    sections.back().blocks.emplace_back(
        views::Paragraph{fmt::format("{} more are not drawn.", groups.size() - most_benchmark_pictures)});
  add_namd_picture(sections, logs);
  return sections;
}

views::Sections pictures_of(const LogDiff& diff) {
  std::vector<BenchmarkChange> benchmarks = diff.benchmarks;
  std::erase_if(benchmarks, [](const auto& benchmark) {
    return benchmark.sizes.size() < 2 || !benchmark.sizes.back().bytes;
  });
  std::ranges::stable_sort(benchmarks, {},
                           [](const auto& benchmark) { return -std::abs(std::log1p(benchmark.change)); });
  benchmarks.resize(std::min(benchmarks.size(), views::series_colours.size()));
  if (benchmarks.empty() || diff.identical) return {};
  std::vector<views::Series> changes;
  std::vector<views::Series> curves = {{fmt::format("A: {}", diff.names.a), views::series_colours[0]},
                                       {fmt::format("B: {}", diff.names.b), views::series_colours[1]}};
  for (const BenchmarkChange& benchmark : benchmarks) {
    changes.push_back({benchmark.title, views::series_colours[changes.size()]});
    for (const auto& [size, values, change] : benchmark.sizes) {
      const auto bytes = static_cast<double>(size.value_or(0));
      const std::string tip = fmt::format("{}: {:.2f} against {:.2f} {}", views::bytes_tick(bytes), values.b,
                                          values.a, benchmark.unit);
      changes.back().points.push_back({bytes, change * 100, tip});
      if (changes.size() > 1) continue;
      curves[0].points.push_back({bytes, values.a, tip});
      curves[1].points.push_back({bytes, values.b, tip});
    }
  }
  const auto signed_percent = [](double value) {
    return value == 0 ? std::string("0") : fmt::format("{:+g}%", value);
  };
  const std::string& unit = benchmarks.front().unit;
  const views::Scale measure = {
      fmt::format("{}: {} in {}", benchmarks.front().title, unit == "us" ? "time" : "rate", unit),
      views::plain_tick, unit == "us" ? 10.0 : 0};
  return {{"By message size",
           {views::chart(changes, message_sizes(), {"B's time against A's; up is slower", signed_percent}),
            views::chart(curves, message_sizes(), measure)}}};
}

}  // namespace mpiwhy::benchmarks
