#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/tables/scaling.hpp"
#include "analyzer/values/words.hpp"

namespace mpiwhy::tables {
namespace {

constexpr double good_efficiency = 0.7;
constexpr double clearly_above_perfect = 1.1;
constexpr double wide_spread = 0.2;

// The run for which `rank` is greatest, of those that pass the test; null if none does.
template <typename Test, typename Rank>
const Run* top_run(const Scaling& scaling, Test test, Rank rank) {
  const Run* top = nullptr;
  for (const Run& run : scaling.runs) {
    if (test(run) && (top == nullptr || rank(run) > rank(*top))) top = &run;
  }
  return top;
}

std::pair<double, double> size_then_speed(const Run& run) { return {run.size, -run.cost}; }

std::string headline(const Scaling& scaling) {
  const Run &fastest = scaling.runs[scaling.fastest], &base = scaling.runs[scaling.base];
  if (scaling.weak) {
    const Run& largest = *std::ranges::max_element(scaling.runs, {}, size_then_speed);
    return fmt::format("{} keeps {} of the speed of {}: {} against {}.", largest.name,
                       words::percent(largest.efficiency), base.name, scaling.shown(largest.value),
                       scaling.shown(base.value));
  }
  std::string text = fmt::format("{} is fastest, at {}", fastest.name, scaling.shown(fastest.value));
  text += &fastest == &base ? "."
                            : fmt::format(": {:.2f} times the speed of {}, at {} efficiency.",
                                          fastest.speedup, base.name, words::percent(fastest.efficiency));
  const Run* worst = top_run(
      scaling, [](const Run& run) { return !run.findings.empty(); },
      [&](const Run& run) { return scaling.cost_of_hosts(run); });
  if (worst != nullptr && !scaling.is_rate) {
    text += fmt::format(" {} takes {}, and {} of that is the cost of crossing hosts.", worst->name,
                        scaling.shown(worst->value), scaling.shown(scaling.cost_of_hosts(*worst)));
  }
  return text;
}

std::optional<std::string> where_scaling_stops(const Scaling& scaling) {
  const Run& fastest = scaling.runs[scaling.fastest];
  const Run* next = top_run(
      scaling, [&](const Run& run) { return run.size > fastest.size; },
      [](const Run& run) { return std::pair(-run.size, -run.cost); });
  if (next == nullptr || scaling.weak) return std::nullopt;
  const std::string stop = fmt::format("{} gives {}.", next->name, scaling.shown(next->value));
  if (next->layout.hosts == 1U) {
    return fmt::format(
        "The job stops scaling at {} even on one host: {} That is not the network. It may be memory "
        "bandwidth "
        "or too small a problem; a table cannot tell which, a trace can.",
        fastest.name, stop);
  }
  return fmt::format(
      "The job stops scaling at {}: {} A table cannot tell whether communication, imbalance or too small a "
      "problem is the cause; a trace can.",
      fastest.name, stop);
}

std::optional<std::string> best_value(const Scaling& scaling) {
  const Run* largest = top_run(
      scaling, [](const Run& run) { return run.efficiency >= good_efficiency; }, size_then_speed);
  if (largest == nullptr || largest->size >= scaling.runs[scaling.fastest].size) return std::nullopt;
  return fmt::format("If core hours matter, {} is the largest layout that keeps {} efficiency.",
                     largest->name, words::percent(good_efficiency));
}

std::optional<std::string> serial_part(const Scaling& scaling) {
  const auto& fraction = scaling.serial_fraction;
  if (!fraction || *fraction < 0.0005 || *fraction >= 1) return std::nullopt;
  return fmt::format(
      "Up to {}, the job behaves as if {} of the time of {} were serial, which would cap the speedup at "
      "{:.3g}.",
      scaling.runs[scaling.fastest].name, words::percent(*fraction), scaling.runs[scaling.base].name,
      1 / *fraction);
}

std::optional<std::string> gain_from_spreading(const Scaling& scaling) {
  const Run* best = top_run(
      scaling, [&](const Run& run) { return scaling.cost_of_hosts(run) < -0.05 * run.cost; },
      [&](const Run& run) { return -scaling.cost_of_hosts(run); });
  if (best == nullptr) return std::nullopt;
  return fmt::format(
      "{} beats {} with the same cores, so ranks that share a host slow each other, perhaps through memory "
      "bandwidth.",
      best->name, scaling.runs[best->twin.value_or(0)].name);
}

std::optional<std::string> unknown_cost_of_hosts(const Scaling& scaling) {
  const auto crosses_at_a_loss = [&](const Run& run) {
    return run.layout.hosts > scaling.runs[scaling.base].layout.hosts && run.efficiency < 0.9;
  };
  if (std::ranges::any_of(scaling.runs, [](const Run& run) { return run.twin.has_value(); }) ||
      std::ranges::none_of(scaling.runs, crosses_at_a_loss))
    return std::nullopt;
  return "No two runs have the same cores on different numbers of hosts, so the table does not show what the "
         "network costs.";
}

std::optional<std::string> better_than_perfect(const Scaling& scaling) {
  const Run& best = *std::ranges::max_element(scaling.runs, {}, &Run::efficiency);
  if (best.efficiency < clearly_above_perfect || best.size == scaling.runs[scaling.base].size)
    return std::nullopt;
  return fmt::format(
      "{} scales better than perfectly. Its data may fit the caches better, or {} was held up by something.",
      best.name, scaling.runs[scaling.base].name);
}

std::optional<std::string> noise(const Scaling& scaling) {
  const auto spread = [](const Run& run) { return (run.greatest - run.least) / run.value; };
  const Run& widest = *std::ranges::max_element(scaling.runs, {}, spread);
  if (spread(widest) < wide_spread) return std::nullopt;
  return fmt::format("The repeats of {} differ by {}, so smaller differences between runs may be noise.",
                     widest.name, words::percent(spread(widest)));
}

}  // namespace

std::vector<std::string> conclusions(const Scaling& scaling) {
  std::vector<std::string> sentences = {headline(scaling)};
  for (const auto rule : {where_scaling_stops, gain_from_spreading, unknown_cost_of_hosts,
                          better_than_perfect, serial_part, best_value, noise}) {
    if (const auto sentence = rule(scaling)) sentences.push_back(*sentence);
  }
  return sentences;
}

}  // namespace mpiwhy::tables
