#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {

Explanations turns(const Run& run, double unexplained) {
  const Turns& shares = run.course.turns;
  const Waits waits = run.sum(&RankFigures::waits);
  // Where all meet in between, nobody needs one rank's result first. A chain that ends in a collective has
  // half of its waits there.
  const bool is_chain = is_notable(waits.total() - waits.collective, waits.total());
  const double by_parts = is_chain ? 0 : shares.every_step;
  using Over = evidence::MovingImbalance::Over;
  const Over over = shares.drift >= std::max(by_parts, shares.in_order) ? Over::run
                    : by_parts >= shares.in_order                       ? Over::parts_of_a_step
                                                                        : Over::steps;
  Explanations found;
  const auto add = [&](std::optional<Reason> reason, double share, Basis basis, evidence::Any seen) {
    if (share >= least_finding_share)
      found.push_back({reason, share * unexplained, basis, concerned(run, &RankFigures::critical).ranks,
                       std::move(seen)});
  };
  add(Reason::pipeline, shares.every_step - by_parts, Basis::measured, evidence::Pipeline{});
  add(Reason::moving_imbalance, shares.drift + by_parts + shares.in_order,
      over == Over::parts_of_a_step ? Basis::measured : Basis::modelled, evidence::MovingImbalance{over});
  add(Reason::noise, shares.brief, Basis::modelled, evidence::Noise{});
  add(std::nullopt, 1 - shares.every_step - shares.drift - shares.brief - shares.in_order, Basis::measured,
      evidence::UnknownTurns{});
  return found;
}

}  // namespace mpiwhy::rules
