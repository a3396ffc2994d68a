#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

// A count, an offset or a signal to go on. It cannot be what the next rank works on.
constexpr std::uint64_t largest_token = 64;
// Of all ranks' time at a place, the critical path has this much only if no two of them overlap.
constexpr double never_overlapping = 0.9;

bool passes_only_tokens(const Run& run) {
  const SiteFigures* waiting = top_site(run, [](const SiteFigures& site) { return site.waits.late_sender; });
  if (waiting == nullptr || !is_notable(waiting->waited, top_site(run, &SiteFigures::waited)->waited))
    return true;
  // A wait's bytes count for the call that asked for them.
  const SizeClass all = totals_of(run.traffic.local), between_hosts = totals_of(run.traffic.network);
  return waiting->received > 0
             ? waiting->received <= largest_token * waiting->calls
             : all.bytes + between_hosts.bytes <= largest_token * (all.count + between_hosts.count);
}

// The samples are too few to tell that from ranks that merely have far more work in turn. The calls' times
// are exact.
bool has_work_for_one_at_a_time(const Run& run) {
  constexpr double all_of_it = 0.98;
  std::map<Site, Time> on_path;
  for (const CriticalWork& work : run.critical_work)
    on_path[work.site] += work.before_end ? Time{} : work.time;
  const auto site = on_path.empty() ? run.sites.end()
                                    : std::ranges::find(run.sites, largest_in(on_path), &SiteFigures::site);
  // Only the largest pieces of the path are kept.
  return run.ranks.size() > run.critical_work.size() ||
         (site != run.sites.end() && part_of(on_path[site->site], site->work_before) >= all_of_it);
}

}  // namespace

Explanations no_progress(const Run& run, double unexplained) {
  PlaceShares places = run.places.sum(run.places.stalls);
  const double stalled = std::min(seconds_of(places), unexplained);
  if (stalled <= least_finding_share * unexplained) return {};
  return {{.reason = Reason::no_progress,
           .seconds = stalled,
           .ranks = places[0].ranks,
           .evidence = evidence::NoProgress{},
           .places = std::move(places)}};
}

// Several ranks run the same code, never two at once, and none is handed another's results.
Explanations one_at_a_time(const Run& run, double unexplained) {
  std::map<std::uint32_t, double> on_path, in_all;
  for (const Spent& spent : run.places.critical)
    on_path[spent.place] += spent.how <= Spending::asleep ? spent.seconds : 0;
  for (const Spent& spent : run.places.outside) in_all[spent.place] += spent.seconds;
  PlaceShares places = places_of(run, Cause::serialization, [&](const Spent& spent) {
    return on_path[spent.place] >= never_overlapping * in_all[spent.place];
  });
  std::erase_if(places, [](const PlaceShare& place) { return place.ranks.size() < 2; });
  double lost = 0;
  for (const PlaceShare& place : places)
    lost += place.seconds * (1 - 1.0 / static_cast<double>(place.ranks.size()));
  if (lost <= 0 || 2 * lost < unexplained || run.places.outside.empty() || !passes_only_tokens(run) ||
      !has_work_for_one_at_a_time(run))
    return {};
  return {{.reason = Reason::taking_turns,
           .seconds = std::min(lost, unexplained),
           .ranks = places[0].ranks,
           .evidence = evidence::OneAtATime{},
           .places = std::move(places)}};
}

Explanations turns(const Run& run, double unexplained) {
  constexpr double rounding = 1e-9;
  if (unexplained < rounding * run.causes.or_zero(Cause::serialization)) return {};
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
