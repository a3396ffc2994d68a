#include "analyzer/findings/rules.hpp"

#include <fmt/ranges.h>

namespace mpiwhy::rules {
namespace {

using phrases::time;

// Ranks with equal work differ by up to a tenth, in computing time.
constexpr double like_ranks_differ_by = 0.1;
// A rank with a larger part of the problem has more boundary too. Less than this may be its place in the
// grid.
constexpr double clearly_more_data = 1.25;

std::string others_wait(const Run& run) {
  const SiteFigures* top = phrases::top_site(run, &SiteFigures::waited);
  return top == nullptr ? "" : fmt::format(" Ranks wait longest in {}.", phrases::call(run, top->site));
}

// The hosts of the busy ranks. None if ranks of one such host differ among themselves.
std::vector<std::string> wholly_busy_hosts(const Run& run, std::span<const Rank> busy) {
  std::vector<std::string> hosts;
  for (const auto& ranks : ranks_by_host(run)) {
    const std::size_t count = std::ranges::count_if(
        ranks, [&](const RankFigures* rank) { return std::ranges::binary_search(busy, rank->rank); });

    const auto [quickest, slowest] = std::ranges::minmax(ranks, {}, &RankFigures::useful);
    if (count == ranks.size() &&
        part_of(slowest->useful - quickest->useful, slowest->useful) <= like_ranks_differ_by) {
      hosts.push_back(run.host_of(ranks[0]->rank));
    } else if (count > 0) {
      return {};
    }
  }
  return hosts;
}

// Whether the busy ranks also moved clearly more data, as ranks with a larger share of the problem do.
bool moved_more(const Run& run, std::span<const Rank> busy) {
  std::array<double, 2> bytes{};
  for (const RankFigures& rank : run.ranks) {
    bytes[std::ranges::binary_search(busy, rank.rank) ? 1 : 0] +=
        static_cast<double>(rank.sent + rank.received);
  }
  return bytes[1] / static_cast<double>(busy.size()) >
         clearly_more_data * bytes[0] / static_cast<double>(run.ranks.size() - busy.size());
}

void blame_work_or_host(const Run& run, const RankFigures& busiest, Explanation& finding) {
  const std::vector<std::string> hosts = wholly_busy_hosts(run, finding.ranks);
  const bool differ_within_a_host = hosts.empty();
  if (differ_within_a_host || moved_more(run, finding.ranks)) {
    finding.reason = Reason::work;
    finding.advice =
        "Spread the work more evenly: turn on the program's load balancing, or choose a rank count that "
        "divides the problem evenly.";
    return;
  }
  const Rank idlest = std::ranges::min(run.ranks, {}, &RankFigures::useful).rank;
  const auto model = run.job->host_of(busiest.rank).cpu_model;
  const auto other_model = run.job->host_of(idlest).cpu_model;
  const bool other_cpu = model && other_model && model != other_model;
  if (!other_cpu && finding.ranks.size() == hosts.size()) {
    finding.evidence += " With one rank a host, more work and a slower host look the same.";
    finding.advice =
        "Run again with the hosts in another order. If the same rank is slow it has more work; if the same "
        "host is, check that host.";
    return;
  }
  finding.reason = Reason::slow_host;
  finding.evidence +=
      fmt::format(" That is every rank of {} and no other, and they move no more data than the rest.",
                  words::list(hosts));
  if (other_cpu) finding.evidence += fmt::format(" The CPU there is {}, against {}.", *model, *other_model);
  finding.advice = fmt::format(
      "Try {}. If the job gets faster, have the host's clock rate, cooling and memory checked; if not, those "
      "ranks have more work.",
      advice::avoid_hosts(*run.job, hosts));
}

}  // namespace

Explanations imbalance(const Run& run) {
  const RankFigures& busiest = *std::ranges::max_element(run.ranks, {}, &RankFigures::useful);
  const RankFigures& idlest = *std::ranges::min_element(run.ranks, {}, &RankFigures::useful);
  const Time mean = run.sum(&RankFigures::useful) / std::ssize(run.ranks);
  Explanation finding;
  for (const RankFigures& rank : run.ranks) {
    if (phrases::is_notable(rank.useful - mean, busiest.useful - mean)) finding.ranks.push_back(rank.rank);
  }
  finding.evidence =
      fmt::format("{} {} for {}{}, against a mean of {} and {} on rank {}.{}",
                  words::capitalized(phrases::ranks_on_hosts(run, finding.ranks)),
                  run.sampled() ? "computed" : "ran outside MPI", finding.ranks.size() == 1 ? "" : "up to ",
                  time(busiest.useful), time(mean), time(idlest.useful), idlest.rank, others_wait(run));
  if (run.sampled()) {
    blame_work_or_host(run, busiest, finding);
  } else {
    finding.advice = advice::record_to_settle;
  }
  return {finding};
}

Explanations serialization(const Run& run) {
  constexpr std::size_t steps_named = 3;
  constexpr double least_step_named = 0.1;  // of the longest; a sentence has no room for trifles
  Explanation finding{.ranks = phrases::concerned(run, &RankFigures::critical).ranks};
  std::vector<std::string> steps;
  for (const CriticalWork& work :
       std::span(run.critical_work).first(std::min(steps_named, run.critical_work.size()))) {
    if (part_of(work.time, run.critical_work[0].time) < least_step_named) break;
    steps.push_back(fmt::format("{} on rank {} before {}", time(work.time), work.rank,
                                work.before_end ? "its end" : phrases::call(run, work.site)));
  }
  const Time busiest = run.most(&RankFigures::useful);
  finding.evidence = fmt::format(
      "Even with instant messages the run would take {}, while no rank computes for more than {}: the ranks "
      "take turns. The critical path's longest parts are {}.{}",
      words::seconds(seconds(busiest) + run.causes.or_zero(Cause::serialization)), time(busiest),
      fmt::join(steps, "; "), others_wait(run));
  finding.advice =
      "Work that moves between ranks, or runs down a pipeline, needs fewer synchronizations or smaller "
      "stages: see whether the program has a setting for them. Otherwise fewer ranks lose less to it.";
  if (!run.sampled()) finding.advice += fmt::format(" {}", advice::record_to_settle);
  return {finding};
}

}  // namespace mpiwhy::rules
