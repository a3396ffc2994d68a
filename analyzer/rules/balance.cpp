#include "analyzer/advice/remedies.hpp"
#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/code_changes.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

// A rank with a larger part of the problem has more boundary too. Less than this may be its place in the
// grid.
constexpr double clearly_more_data = 1.25;

// The hosts of the busy ranks. None if ranks of one such host differ among themselves as much as from the
// others.
std::vector<std::uint32_t> wholly_busy_hosts(const Run& run, std::span<const Rank> busy, Time mean) {
  std::vector<std::uint32_t> hosts;
  for (const auto& ranks : ranks_by_host(run)) {
    const std::size_t count = std::ranges::count_if(
        ranks, [&](const RankFigures* rank) { return std::ranges::binary_search(busy, rank->rank); });
    const auto [quickest, slowest] = std::ranges::minmax(ranks, {}, &RankFigures::useful);
    if (count == ranks.size() &&
        slowest->useful - quickest->useful <=
            std::max(scaled(slowest->useful, like_ranks_differ_by), (quickest->useful - mean) / 2)) {
      hosts.push_back(run.job->ranks[ranks[0]->rank].host);
    } else if (count > 0) {
      return {};
    }
  }
  return hosts;
}

// What sets a rank's speed within a host: how many ranks share its core, its memory and its socket.
using Sharers = std::array<std::size_t, 3>;

std::vector<Sharers> sharers_of(const Job& job, std::span<const RankFigures* const> ranks) {
  const Host& host = job.host_of(ranks[0]->rank);
  std::vector<Sharers> sharers(ranks.size());
  const std::array kinds = {&host.core_of_hyper_thread, &host.numa_node_of, &host.socket_of};
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    std::vector<std::set<std::uint32_t>> places(ranks.size());
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      if (!job.ranks[ranks[i]->rank].reach) continue;
      for (const std::uint32_t cpu : job.ranks[ranks[i]->rank].reach->cpus) {
        if (kinds[kind]->contains(cpu)) places[i].insert(kinds[kind]->at(cpu));
      }
    }
    for (std::size_t i = 0; i < ranks.size(); ++i) sharers[i][kind] = std::ranges::count(places, places[i]);
  }
  return sharers;
}

// If a rank with the same share of the hardware is quicker, the hardware does not explain it.
bool has_quicker_peer(const Run& run, std::span<const Rank> busy, Time mean) {
  const Time excess = run.most(&RankFigures::useful) - mean;
  for (const auto& ranks : ranks_by_host(run)) {
    const std::size_t slowest = std::ranges::max_element(ranks, {}, &RankFigures::useful) - ranks.begin();
    if (!std::ranges::binary_search(busy, ranks[slowest]->rank)) continue;
    const std::vector<Sharers> sharers = sharers_of(*run.job, ranks);
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      if (sharers[i] == sharers[slowest] && is_notable(ranks[slowest]->useful - ranks[i]->useful, excess))
        return true;
    }
  }
  return false;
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

// A core whose other hyper-thread is busy runs at half its speed at worst, and slows all functions alike.
bool looks_like_a_slower_core(const Run& run, const evidence::Unevenness& seen) {
  if (seen.most >= 2 * seen.least) return false;
  double out_of_proportion = 0;
  for (const CodeShare& code : busiest_ranks_extra_code(run, part_of(seen.most, seen.mean)))
    out_of_proportion += code.seconds;
  return out_of_proportion < seconds(seen.most - seen.mean) / 2;
}

bool is_mostly_gpu_wait(const Run& run, const evidence::Unevenness& seen) {
  const auto blocked = [](const RankFigures& rank) { return rank.gpu.blocked; };
  const Time extra = blocked(*std::ranges::lower_bound(run.ranks, seen.busiest, {}, &RankFigures::rank)) -
                     run.sum(blocked) / std::ssize(run.ranks);
  return extra > Time{} && 2 * extra > seen.most - seen.mean;
}

std::pair<std::optional<Reason>, evidence::Any> work_or_host(const Run& run, std::span<const Rank> busy,
                                                             const evidence::Unevenness& seen) {
  using Doubt = evidence::WorkOrHardware::Doubt;
  if (is_mostly_gpu_wait(run, seen) && !moved_more(run, busy))
    return {std::nullopt, evidence::WorkOrHardware{seen, Doubt::gpus}};
  if (!run.sampled()) return {std::nullopt, evidence::WorkOrHardware{seen, Doubt::no_samples}};
  const Host& host = run.job->host_of(busy[0]);
  if (std::ranges::equal(ranks_on_hyper_threads(run), busy))
    return {Reason::uneven_hyper_threads, evidence::HyperThreads{host.cores_for_job().value_or(0), seen}};
  if (moved_more(run, busy)) return {Reason::work, evidence::MoreWork{seen, false}};
  const std::vector<std::uint32_t> hosts = wholly_busy_hosts(run, busy, seen.mean);
  if (hosts.empty() && has_quicker_peer(run, busy, seen.mean))
    return {Reason::work, evidence::MoreWork{seen, looks_like_a_slower_core(run, seen)}};
  if (hosts.empty()) return {std::nullopt, evidence::WorkOrHardware{seen, Doubt::unlike_cores}};
  const auto &model = run.job->host_of(seen.busiest).cpu_model,
             &other_model = run.job->host_of(seen.idlest).cpu_model;
  const bool has_other_cpu = model && other_model && model != other_model;
  if (!has_other_cpu && busy.size() == hosts.size())
    return {std::nullopt, evidence::WorkOrHardware{seen, Doubt::one_rank_a_host}};
  return {Reason::slow_host, evidence::SlowHost{seen, hosts, has_other_cpu}};
}

struct PlaceTimes {
  double total = 0;
  std::map<Rank, double> ranks;
};

std::map<std::uint32_t, PlaceTimes> computing_by_place(const Run& run) {
  std::map<std::uint32_t, PlaceTimes> places;
  for (const Spent& spent : run.places.outside) {
    if (spent.how == Spending::asleep) continue;
    PlaceTimes& times = places[spent.place];
    times.total += spent.seconds;
    times.ranks[spent.rank] += spent.seconds;
  }
  return places;
}

bool is_alone(double own, double total) { return total - own < like_ranks_differ_by * own; }

// A place with few samples may have them all on one rank by chance, and the other ranks show how large such
// a place gets. Of the time in the busiest rank's own places, this is the share in larger ones.
double share_beyond_chance(const std::map<std::uint32_t, PlaceTimes>& places, Rank busiest) {
  std::vector<double> own;
  double by_chance = 0;
  for (const auto& [place, times] : places) {
    for (const auto& [rank, time] : times.ranks) {
      if (rank == no_rank || !is_alone(time, times.total)) continue;
      if (rank == busiest)
        own.push_back(time);
      else
        by_chance = std::max(by_chance, time);
    }
  }
  double all = 0, larger = 0;
  for (const double time : own) {
    all += time;
    larger += time > by_chance ? time : 0;
  }
  return all > 0 ? larger / all : 0;
}

}  // namespace

// Code that only the busiest rank runs. More of the same code is uneven work, and so is a child's.
Explanations serial_stage(const Run& run, double unexplained) {
  const RankFigures& busiest = *std::ranges::max_element(run.ranks, {}, &RankFigures::useful);
  std::map<std::uint32_t, PlaceTimes> times = computing_by_place(run);
  const double others_work = seconds(run.sum(&RankFigures::useful) - busiest.useful);
  PlaceShares places = places_of(run, Cause::imbalance, [&](const Spent& spent) {
    const double total = times[spent.place].total, own = times[spent.place].ranks[busiest.rank];
    return !spent.is_child && is_alone(own, total) && total - own <= like_ranks_differ_by * others_work;
  });
  const auto ranks = static_cast<double>(run.ranks.size());
  const double excess = seconds(busiest.useful) - run.mean_seconds(&RankFigures::useful),
               alone = seconds_of(places);
  // The others must have had nothing to do meanwhile, rather than tasks of their own.
  const bool others_wait = std::ranges::all_of(run.ranks, [&](const RankFigures& rank) {
    return &rank == &busiest || 2 * seconds(busiest.useful - rank.useful) >=
                                    std::min(alone * ranks / (ranks - 1), seconds(busiest.useful));
  });
  if (places.empty() || 2 * alone * share_beyond_chance(times, busiest.rank) < excess || !others_wait ||
      unexplained < like_ranks_differ_by * run.causes.or_zero(Cause::imbalance))
    return {};
  return {{.reason = Reason::serial_stage,
           .seconds = std::min(run.causes.or_zero(Cause::imbalance) * alone / excess, unexplained),
           .ranks = {busiest.rank},
           .evidence = evidence::SerialStage{busiest.rank, from_seconds(alone * ranks / (ranks - 1))},
           .code = busiest_ranks_extra_code(run),
           .places = std::move(places)}};
}

Explanations uneven_computing(const Run& run, double unexplained) {
  if (unexplained < like_ranks_differ_by * run.causes.or_zero(Cause::imbalance)) return {};
  const RankFigures& busiest = *std::ranges::max_element(run.ranks, {}, &RankFigures::useful);
  const RankFigures& idlest = *std::ranges::min_element(run.ranks, {}, &RankFigures::useful);
  const Time mean = run.sum(&RankFigures::useful) / std::ssize(run.ranks);
  Explanation found{
      .seconds = unexplained,
      .ranks = concerned(run, [&](const RankFigures& rank) { return rank.useful - mean; }).ranks,
      .code = busiest_ranks_extra_code(run)};
  std::tie(found.reason, found.evidence) =
      work_or_host(run, found.ranks, {busiest.rank, idlest.rank, busiest.useful, mean, idlest.useful});
  if (found.reason == Reason::uneven_hyper_threads) found.offer(advice::physical_cores(*run.job));
  return {found};
}

}  // namespace mpiwhy::rules
