#include "analyzer/compare/repeated_traces.hpp"

#include <fmt/format.h>

#include "analyzer/rules/completeness.hpp"

namespace mpiwhy::compare {

bool is_same_data(const Run& a, const Run& b) {
  const auto same_rank = [](const RankFigures& x, const RankFigures& y) {
    return x.events == y.events && x.start == y.start && x.end == y.end &&
           x.communication == y.communication && x.useful == y.useful && x.sent == y.sent;
  };
  return a.causes.values == b.causes.values && std::ranges::equal(a.ranks, b.ranks, same_rank);
}

std::vector<Run> true_repeats(std::vector<Run> runs, const WorkRules& rules,
                              std::vector<std::string>& warnings) {
  const bool any_finished = !std::ranges::all_of(runs, ended_early);
  std::vector<const Run*> distinct;
  for (const Run& run : runs) {
    const auto copied =
        std::ranges::find_if(distinct, [&](const Run* one) { return is_same_data(*one, run); });
    if (any_finished && ended_early(run))
      warnings.push_back(run.name + " did not finish, and is left out.");
    else if (copied != distinct.end())
      warnings.push_back(
          fmt::format("{} is the same data as {}, and is left out.", run.name, (*copied)->name));
    else
      distinct.push_back(&run);
  }
  const std::vector<WorkDifference> differences = differences_in_work(distinct, rules);
  std::vector<Run> repeats;
  for (std::size_t i = 0; i < distinct.size(); ++i) {
    if (const auto& difference = differences[i])
      warnings.push_back(left_out_for(*distinct[i], *difference));
    else
      repeats.push_back(std::move(runs[distinct[i] - runs.data()]));
  }
  return repeats;
}

std::vector<double> walls_of(const std::vector<Run>& runs, std::vector<std::string>& warnings) {
  std::vector<double> walls;
  for (const Run& run : runs) {
    walls.push_back(seconds(run.whole_wall() + long_launch(run)));
    if (layout_of(run) != layout_of(runs[0]))
      warnings.push_back(fmt::format("{} and {} are taken as repeats, but ran as {} and {}.", runs[0].name,
                                     run.name, layout_of(runs[0]), layout_of(run)));
  }
  return walls;
}

}  // namespace mpiwhy::compare
