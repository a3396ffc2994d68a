#include "analyzer/compare/speedup.hpp"

#include <algorithm>
#include <map>

#include "analyzer/model/words.hpp"
#include "analyzer/views/chart.hpp"

namespace mpiwhy::compare {

views::Sections speedup_picture(std::vector<Timed> runs, double base_size, const std::string& unit,
                                bool weak) {
  std::ranges::stable_sort(runs, {}, [](const Timed& run) { return std::pair(run.size, run.hosts); });
  const bool sizes_repeat = std::ranges::adjacent_find(runs, {}, &Timed::size) != runs.end();
  const auto height = [&](double size, double efficiency) {
    return weak ? efficiency * 100 : efficiency * size / base_size;
  };
  // Where one size ran on different numbers of hosts, each number gets its own curve.
  std::map<std::uint32_t, views::Series> by_hosts;
  for (const Timed& run : runs) {
    const std::uint32_t hosts = sizes_repeat ? run.hosts.value_or(0) : 0;
    views::Series& series = by_hosts[hosts];
    series.name = hosts == 0 ? "Measured" : words::counted(hosts, "host");
    if (!series.points.empty() && series.points.back().x == run.size) series.pen = views::Pen::dot;
    series.points.push_back({run.size, height(run.size, run.efficiency),
                             fmt::format("{}: speedup {:.2f}, efficiency {}", run.layout, run.speedup,
                                         words::percent(run.efficiency))});
  }
  const double smallest = runs.front().size, largest = runs.back().size;
  std::vector<views::Series> all = {{"Ideal",
                                     views::reference_colour,
                                     {{smallest, height(smallest, 1)}, {largest, height(largest, 1)}},
                                     views::Pen::dashed}};
  for (auto& [hosts, series] : by_hosts) {
    series.colour = views::series_colours[(all.size() - 1) % views::series_colours.size()];
    all.push_back(series);
  }
  const views::Scale sizes{unit, views::plain_tick, 2};
  if (weak) return {{"Efficiency", {views::chart(all, sizes, {"Efficiency in %", views::plain_tick})}}};
  return {{"Speedup", {views::chart(all, sizes, {"Speedup over the smallest run", views::plain_tick, 2})}}};
}

}  // namespace mpiwhy::compare
