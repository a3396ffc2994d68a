// One run shows that loops wait for memory, but not how much of that could be saved. So their whole time is
// an upper bound, and has the basis `assumed`.

#include "analyzer/advice/remedies.hpp"
#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {

Explanations memory_limits(const Run& run, double unexplained) {
  // Every program waits for memory somewhere.
  constexpr double least_share = 0.25;
  const Process& first = run.job->ranks[run.ranks[0].rank];
  if (!first.memory_bytes_per_second) return {};
  Explanations found;
  for (const auto& [limit, reason] : {std::pair(Limit::memory_bandwidth, Reason::memory_bandwidth),
                                      {Limit::memory_latency, Reason::memory_latency}}) {
    PlaceShares places = places_of(run, Cause::compute, [limit = limit](const Spent& spent) {
      return spent.inspection.limit == limit && spent.inspection.waste == Waste::none;
    });
    if (seconds_of(places) < least_share * seconds(run.wall)) continue;
    LimitShares all;
    for (const PlaceShare& place : places) all.add(place.limits);
    Explanation& one = found.emplace_back(
        Explanation{.reason = reason,
                    .seconds = std::min(seconds_of(places), unexplained),
                    .basis = Basis::assumed,
                    .evidence = evidence::MemoryBound{all.working_set_bytes(), first.cache_bytes.value_or(0),
                                                      all.bytes_per_second()}});
    one.places = std::move(places);
    for (const RankFigures& rank : run.ranks) one.ranks.push_back(rank.rank);
    if (limit == Limit::memory_bandwidth)
      one.offer(advice::spread_over_sockets(*run.job), Saving::up_to(one.seconds));
  }
  return found;
}

}  // namespace mpiwhy::rules
