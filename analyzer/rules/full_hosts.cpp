#include "analyzer/rules/full_hosts.hpp"

#include "analyzer/advice/remedies.hpp"
#include "analyzer/model/cores.hpp"
#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy {
namespace {

using rules::like_ranks_differ_by;

evidence::LayoutTime layout_time_of(const Run& run) { return {layout_of(run), computing_of(run)}; }
bool fills_hosts(const Comparison& runs) { return cores_per_host(runs.run) > cores_per_host(runs.base); }

struct Filling {
  const Run *emptier, *fuller;

  // 0 where the two differ no more than repeats do.
  double cost() const {
    const double more = computing_of(*fuller) - computing_of(*emptier);
    return more > least_finding_share * computing_of(*emptier) ? more : 0;
  }
};

std::optional<Filling> filling_of(const Comparison& runs) {
  const Run* other = runs.same_ranks;
  if (other == nullptr || !other->sampled() || !have_like_cpus(runs.run, *other)) return std::nullopt;
  return other->job->hosts.size() > runs.run.job->hosts.size() ? Filling{other, &runs.run}
                                                               : Filling{&runs.run, other};
}

evidence::Copies copies_of(const Comparison& runs) {
  return {layout_of(runs.base), runs.side_by_side->copies, computing_of(runs.base),
          runs.side_by_side->computing};
}

// What the run loses, if a full host slows it as much as the copies.
double cost_by_copies(const Comparison& runs) {
  const double lost_share = 1 - computing_of(runs.base) / runs.side_by_side->computing;
  return lost_share > least_finding_share ? lost_share * computing_of(runs.run) : 0;
}

// By the recorder's fixed loop; at least 1, and empty if that was timed too seldom.
std::optional<double> slowdown_of_cores(const Comparison& runs) {
  const auto usual_ns = [](const Run& run) {
    const auto of = [](const RankFigures& rank) { return rank.core_speed.mean_ns; };
    return std::ranges::min(run.ranks, {}, of).core_speed.mean_ns > 0
               ? run.sum(of) / static_cast<double>(run.ranks.size())
               : 0;
  };
  const double now = usual_ns(runs.run), before = usual_ns(runs.base);
  return now > 0 && before > 0 ? std::optional(std::max(now / before, 1.0)) : std::nullopt;
}

// What the limits of the places that grew say of their extra seconds.
struct GrownLoops {
  PlaceShares slowed, repeated;
  LimitShares streams, streams_in_base;  // of the slowed ones
  evidence::SameWorkEach same_work;

  explicit GrownLoops(const Comparison& runs) : same_work{layout_of(runs.base)} {
    const PlaceShares before = by_identity(places_of(runs.base, Cause::compute));
    for (const PlaceShare& place : by_identity(places_of(runs.run, Cause::compute))) {
      const auto same = std::ranges::find(before, place.identity(), &PlaceShare::identity);
      if (same == before.end() || place.seconds <= runs.factor * same->seconds) continue;
      if (place.limit == Limit::memory_bandwidth) add_streaming(place, *same, runs.factor);
      if (place.limit == Limit::core && same->limit == Limit::core) add_core_bound(place, *same, runs);
    }
  }

 private:
  static void add(PlaceShares& to, PlaceShare place, double seconds) {
    place.scale(seconds / place.seconds);
    to.push_back(std::move(place));
  }

  void add_repeated(const PlaceShare& place, const PlaceShare& base, double seconds) {
    if (repeated.empty())
      same_work = {same_work.base_layout, base.seconds, place.seconds, place.limit != Limit::core};
    add(repeated, place, seconds);
  }

  // Its time is its bytes over its rate, so it has either lost rate or kept bytes.
  void add_streaming(const PlaceShare& place, const PlaceShare& base, double factor) {
    if (2 * base.limits.streaming < base.seconds) return;
    const double extra = place.seconds - factor * base.seconds, noise = like_ranks_differ_by * place.seconds;
    const double by_rate = std::clamp(
        place.seconds * (1 - place.limits.bytes_per_second() / base.limits.bytes_per_second()), 0.0, extra);
    const bool is_slowed = by_rate > noise, is_repeated = extra - by_rate > 2 * noise;
    if (is_repeated) add_repeated(place, base, is_slowed ? extra - by_rate : extra);
    if (!is_slowed) return;
    add(slowed, place, is_repeated ? by_rate : extra);
    streams.add(place.limits);
    streams_in_base.add(base.limits);
  }

  // A fuller host reaches such a loop only through the core's speed. The fixed loop shows that roughly, and
  // the other hyper-thread can add half again.
  void add_core_bound(const PlaceShare& place, const PlaceShare& base, const Comparison& runs) {
    constexpr double beyond_slower_cores = 1.5;
    const double ideal = runs.factor * base.seconds;
    const auto slowdown = slowdown_of_cores(runs);
    if (slowdown && place.seconds > beyond_slower_cores * *slowdown * ideal)
      add_repeated(place, base, place.seconds - ideal);
  }
};

bool has_mostly_grown_in(const Comparison& runs, const std::function<bool(Limit)>& is_meant) {
  const PlaceShares grown = grown_computing(runs);
  double meant = 0;
  for (const PlaceShare& place : grown) meant += is_meant(place.limit) ? place.seconds : 0;
  return 2 * meant > seconds_of(grown);
}

Reason reason_for_full_hosts(const Comparison& runs) {
  return has_mostly_grown_in(runs, [](Limit limit) { return limit == Limit::memory_bandwidth; })
             ? Reason::memory_bandwidth
             : Reason::node_contention;
}

}  // namespace

PlaceShares grown_computing(const Comparison& runs) {
  return grown_places(places_of(runs.run, Cause::compute), places_of(runs.base, Cause::compute), runs.factor);
}

bool may_be_full_hosts(const Comparison& runs) {
  if (!fills_hosts(runs) || !runs.run.job->ranks[0].memory_bytes_per_second) return false;
  const PlaceShares grown = grown_computing(runs);
  return !grown.empty() && grown[0].limit != Limit::core;
}

// Each copy holds all the data that the run's ranks may share out. A loop with a known limit has its data in
// the core's own cache or in none, and so the shared cache means nothing to it.
bool copies_may_have_spilled(const Comparison& runs) {
  if (cost_by_copies(runs) == 0) return false;
  const auto copies = static_cast<double>(runs.side_by_side->copies);
  const double in_copies = copies * per_host(runs.base, &Process::peak_memory_bytes);
  const double more = in_copies - per_host(runs.run, &Process::peak_memory_bytes);
  const double caches = per_host(runs.run, &Process::cache_bytes), shared_out = more / (copies - 1);
  if (more <= std::min(like_ranks_differ_by * in_copies, caches > 0 ? caches / 2 : HUGE_VAL)) return false;
  return (caches == 0 || shared_out < 2 * caches) &&
         !has_mostly_grown_in(runs, [](Limit limit) { return limit != Limit::unknown; });
}

std::optional<Explanation> full_hosts(const Comparison& runs, double unexplained) {
  if (!fills_hosts(runs)) return std::nullopt;
  Explanation found;
  evidence::FullHosts seen;
  std::optional<std::size_t> tried_ranks;  // on a host
  if (const auto filling = filling_of(runs); filling && filling->fuller == &runs.run) {
    found = {.reason = reason_for_full_hosts(runs), .seconds = filling->cost()};
    seen.shown_by = layout_time_of(*filling->emptier);
    tried_ranks = filling->emptier->job->ranks_per_host();
  } else if (runs.side_by_side && !copies_may_have_spilled(runs)) {
    found = {
        .reason = reason_for_full_hosts(runs), .seconds = cost_by_copies(runs), .basis = Basis::modelled};
    // Three timings enter this, so a small rest is their noise.
    if (found.seconds > 0 && unexplained - found.seconds < like_ranks_differ_by * computing_of(runs.run))
      found.seconds = unexplained;
    seen.shown_by = copies_of(runs);
  } else if (have_like_cpus(runs.run, runs.base)) {
    GrownLoops loops(runs);
    found = {.reason = Reason::memory_bandwidth,
             .seconds = seconds_of(loops.slowed),
             .basis = Basis::modelled,
             .places = std::move(loops.slowed)};
    seen.shown_by = evidence::StreamRates{layout_of(runs.base), loops.streams_in_base.bytes_per_second(),
                                          loops.streams.bytes_per_second()};
  }
  found.seconds = std::min(found.seconds, unexplained);
  if (found.seconds <= 0) return std::nullopt;
  seen.worth =
      static_cast<double>(runs.run.job->ranks_per_host()) * (1 - found.seconds / computing_of(runs.run));
  seen.ranks_per_host =
      tried_ranks.value_or(std::max(runs.base.job->ranks_per_host(), static_cast<std::size_t>(seen.worth)));
  found.evidence = seen;
  if (found.reason == Reason::memory_bandwidth)
    found.offer(advice::spread_over_sockets(*runs.run.job), Saving::up_to(found.seconds));
  return found;
}

std::optional<Explanation> replicated_work(const Comparison& runs, double unexplained) {
  if (!runs.is_scaling || runs.run.job->ranks.size() <= runs.base.job->ranks.size() ||
      !have_like_cpus(runs.run, runs.base))
    return std::nullopt;
  Explanation found{.reason = Reason::replicated_work, .seconds = unexplained, .basis = Basis::modelled};
  evidence::ReplicatedWork seen;
  const auto filling = filling_of(runs);
  if (!fills_hosts(runs)) {
    seen.shown_by = std::monostate();
  } else if (filling &&
             (filling->cost() == 0 || cores_per_host(*filling->emptier) <= cores_per_host(runs.base))) {
    seen.shown_by = layout_time_of(*runs.same_ranks);
  } else if (runs.side_by_side) {
    if (copies_may_have_spilled(runs)) found.seconds -= cost_by_copies(runs);
    if (found.seconds < like_ranks_differ_by * computing_of(runs.run)) return std::nullopt;
    seen.shown_by = copies_of(runs);
  } else {
    GrownLoops loops(runs);
    found.seconds = std::min(seconds_of(loops.repeated), unexplained);
    found.places = std::move(loops.repeated);
    seen.shown_by = loops.same_work;
  }
  found.evidence = seen;
  return found;
}

}  // namespace mpiwhy
