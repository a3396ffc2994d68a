#include <fmt/ranges.h>

#include "analyzer/advice/remedies.hpp"
#include "analyzer/rules/rules.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::rules {
namespace {

std::string longest_turns(const Run& run) {
  constexpr std::size_t steps_named = 3;
  constexpr double least_step_named = 0.1;  // of the longest; a sentence has no room for trifles
  std::vector<std::string> steps;
  for (const CriticalWork& work :
       std::span(run.critical_work).first(std::min(steps_named, run.critical_work.size()))) {
    if (part_of(work.time, run.critical_work[0].time) < least_step_named) break;
    steps.push_back(fmt::format("{} on rank {} before {}", phrases::time(work.time), work.rank,
                                work.before_end ? "its end" : phrases::call(run, work.site)));
  }
  return fmt::format("The longest turns are {}.{}", fmt::join(steps, "; "), phrases::others_wait(run));
}

}  // namespace

Explanations serialization(const Run& run) {
  const Turns& turns = run.course.turns;
  const Time busiest = run.most(&RankFigures::useful);
  const std::string loss = fmt::format(
      "Even with instant messages the run would take {}, while no rank computes for more than {}.",
      words::seconds(seconds(busiest) + run.causes.or_zero(Cause::serialization)), phrases::time(busiest));
  const Waits waits = run.sum(&RankFigures::waits);
  // Where all meet in between, nobody needs one rank's result first. A chain that ends in a collective has
  // half of its waits there.
  const bool is_chain = phrases::is_notable(waits.total() - waits.collective, waits.total());
  const double phases = is_chain ? 0 : turns.every_step;

  Explanations found;
  const auto add = [&](std::optional<Reason> reason, double share, std::string_view evidence,
                       std::string advice) {
    if (share < least_finding_share) return;
    found.push_back({reason, from_seconds(share), phrases::concerned(run, &RankFigures::critical).ranks,
                     std::string(evidence), std::move(advice)});
  };
  add(Reason::pipeline, turns.every_step - phases,
      "In every step, ranks wait for the results of others before they can begin.",
      "See whether the program can split its work into more and smaller pieces, so that later ranks start "
      "sooner. More ranks will not help.");
  const double moving = turns.drift + phases + turns.in_order;
  if (turns.drift >= std::max(phases, turns.in_order)) {
    add(Reason::moving_imbalance, moving, "The rank with the most work changes as the run goes on.",
        "Turn on the program's dynamic load balancing, such as `fix balance` in LAMMPS or `-dlb yes` in "
        "GROMACS. A fixed division of the work cannot follow it.");
  } else if (phases >= turns.in_order) {
    add(Reason::moving_imbalance, moving,
        "Different ranks have the most work in different parts of the step.",
        "Balance each part of the step by itself, if the program has settings for that.");
  } else {
    add(Reason::moving_imbalance, moving,
        "The rank with the most work changes from step to step, in a pattern that repeats.",
        "Look for a task that the ranks do in turn, such as output, and do it less often or on all at once.");
  }
  add(Reason::noise, turns.brief,
      "Single pieces of work take longer than usual, at random, and the other ranks wait each time.",
      "Run again with a core of each host left free for the system. If the delays stay, the program's own "
      "work varies.");
  add(std::nullopt, 1 - turns.every_step - turns.drift - turns.brief - turns.in_order,
      "The ranks take turns, and the trace does not show why.",
      "See in the timeline of `--format html` which ranks are late, and when. A longer run shows more steps "
      "to compare.");
  std::ranges::stable_sort(found, std::greater(), &Explanation::lost);
  found[0].evidence = fmt::format("{} {} {}", loss, found[0].evidence, longest_turns(run));
  // Without samples, a rank that is late may have slept or lost its CPU.
  if (!run.sampled()) found[0].advice += fmt::format(" {}", advice::record_to_settle);
  return found;
}

}  // namespace mpiwhy::rules
