#include "analyzer/pictures/speedup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/pictures/chart.hpp"
#include "analyzer/pictures/pictures.hpp"
#include "analyzer/values/words.hpp"

namespace mpiwhy::pictures {

views::Section speedup_section(std::vector<ScaledRun> runs, double base_size, const std::string& unit,
                               bool weak) {
  std::ranges::stable_sort(runs, {}, [](const ScaledRun& run) { return std::pair(run.size, run.hosts); });
  const bool sizes_repeat = std::ranges::adjacent_find(runs, {}, &ScaledRun::size) != runs.end();
  const auto height = [&](double size, double efficiency) {
    return weak ? efficiency * 100 : efficiency * size / base_size;
  };
  // Where one size ran on different numbers of hosts, each number gets its own curve.
  std::map<std::uint32_t, Series> by_hosts;
  for (const ScaledRun& run : runs) {
    const std::uint32_t hosts = sizes_repeat ? run.hosts.value_or(0) : 0;
    Series& series = by_hosts[hosts];
    series.name = hosts == 0 ? "Measured" : words::counted(hosts, "host");
    if (!series.points.empty() && series.points.back().x == run.size) series.pen = views::Pen::dot;
    series.points.push_back(
        {run.size, height(run.size, run.efficiency),
         fmt::format("{}: speedup {:.2f}, efficiency {}", run.name, run.efficiency * run.size / base_size,
                     words::percent(run.efficiency))});
  }
  const double smallest = runs.front().size, largest = runs.back().size;
  std::vector<Series> all = {{"Ideal",
                              reference_colour,
                              {{smallest, height(smallest, 1)}, {largest, height(largest, 1)}},
                              views::Pen::dashed}};
  for (auto& [hosts, series] : by_hosts) {
    series.colour = series_colours[(all.size() - 1) % series_colours.size()];
    all.push_back(series);
  }
  const Scale sizes{unit, views::plain_tick, 2};
  if (weak) return {"Efficiency", {chart(all, sizes, {"Efficiency in %", views::plain_tick})}};
  return {"Speedup", {chart(all, sizes, {"Speedup over the smallest run", views::plain_tick, 2})}};
}

Sections of(const tables::Scaling& scaling) {
  std::vector<ScaledRun> runs;
  runs.reserve(scaling.runs.size());
  for (const tables::Run& run : scaling.runs)
    runs.push_back({run.name, run.size, run.layout.hosts, run.efficiency});
  const tables::Run& base = scaling.runs[scaling.base];
  return {speedup_section(runs, base.size, base.layout.cores ? "Cores" : "Hosts", scaling.weak)};
}

}  // namespace mpiwhy::pictures
