#include "analyzer/rules/rules.hpp"

#include <fmt/ranges.h>

namespace mpiwhy::rules {
namespace {

using phrases::time;

// Ranks with equal work differ by up to a tenth, in computing time.
constexpr double like_ranks_differ_by = 0.1;
// A rank with a larger part of the problem has more boundary too. Less than this may be its place in the
// grid.
constexpr double clearly_more_data = 1.25;

// The hosts of the busy ranks. None if ranks of one such host differ among themselves as much as from the
// others.
std::vector<std::string> wholly_busy_hosts(const Run& run, std::span<const Rank> busy, Time mean) {
  std::vector<std::string> hosts;
  for (const auto& ranks : ranks_by_host(run)) {
    const std::size_t count = std::ranges::count_if(
        ranks, [&](const RankFigures* rank) { return std::ranges::binary_search(busy, rank->rank); });
    const auto [quickest, slowest] = std::ranges::minmax(ranks, {}, &RankFigures::useful);
    if (count == ranks.size() &&
        slowest->useful - quickest->useful <=
            std::max(scaled(slowest->useful, like_ranks_differ_by), (quickest->useful - mean) / 2)) {
      hosts.push_back(run.host_of(ranks[0]->rank));
    } else if (count > 0) {
      return {};
    }
  }
  return hosts;
}

// What sets a rank's speed within a host: how many ranks share its core, its memory and its socket.
using Seat = std::array<std::size_t, 3>;

std::vector<Seat> seats_of(const Job& job, std::span<const RankFigures* const> ranks) {
  const Host& host = job.host_of(ranks[0]->rank);
  std::vector<Seat> seats(ranks.size());
  const std::array kinds = {&host.core_of_hyper_thread, &host.numa_node_of, &host.socket_of};
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    std::vector<std::set<std::uint32_t>> places(ranks.size());
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      if (!job.ranks[ranks[i]->rank].reach) continue;
      for (const std::uint32_t cpu : job.ranks[ranks[i]->rank].reach->cpus) {
        if (kinds[kind]->contains(cpu)) places[i].insert(kinds[kind]->at(cpu));
      }
    }
    for (std::size_t i = 0; i < ranks.size(); ++i) seats[i][kind] = std::ranges::count(places, places[i]);
  }
  return seats;
}

// Then the hardware does not explain it.
bool has_quicker_twin(const Run& run, std::span<const Rank> busy, Time mean) {
  const Time excess = run.most(&RankFigures::useful) - mean;
  for (const auto& ranks : ranks_by_host(run)) {
    const std::size_t slowest = std::ranges::max_element(ranks, {}, &RankFigures::useful) - ranks.begin();
    if (!std::ranges::binary_search(busy, ranks[slowest]->rank)) continue;
    const std::vector<Seat> seats = seats_of(*run.job, ranks);
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      if (seats[i] == seats[slowest] &&
          phrases::is_notable(ranks[slowest]->useful - ranks[i]->useful, excess))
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
bool looks_like_a_slower_core(const Run& run, const RankFigures& busiest, Time mean) {
  if (busiest.useful >= 2 * std::ranges::min(run.ranks, {}, &RankFigures::useful).useful) return false;
  double out_of_proportion = 0;
  for (const CodeShare& code : grown_code(code_of(run, &CodeTime::time, std::array{busiest.rank}),
                                          code_of(run), seconds(busiest.useful) / seconds(mean)))
    out_of_proportion += code.seconds;
  return out_of_proportion < seconds(busiest.useful - mean) / 2;
}

void blame_work_or_host(const Run& run, const RankFigures& busiest, Time mean, Explanation& finding) {
  const std::vector<std::string> hosts = wholly_busy_hosts(run, finding.ranks, mean);
  const bool has_more_data = moved_more(run, finding.ranks);
  if ((hosts.empty() && has_quicker_twin(run, finding.ranks, mean)) || has_more_data) {
    finding.reason = Reason::work;
    finding.advice =
        "Spread the work more evenly: turn on the program's load balancing, or choose a rank count that "
        "divides the problem evenly.";
    if (!has_more_data && looks_like_a_slower_core(run, busiest, mean))
      finding.advice +=
          " In a virtual machine, run it again first: if other ranks are slow then, it is the cores' speed "
          "that varies.";
    return;
  }
  if (hosts.empty()) {
    finding.evidence +=
        " The quicker ranks share their core, memory or socket with another number of ranks, or are on "
        "another host. So more work and slower hardware look the same.";
    finding.advice =
        "Run again with as many ranks on each socket, and one on a core. If the same ranks are slow, they "
        "have more work.";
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
  finding.evidence = fmt::format("{} {} for {}{}, against a mean of {} and {} on rank {}.{}",
                                 words::capitalized(phrases::ranks_on_hosts(run, finding.ranks)),
                                 run.sampled() ? "computed" : "ran outside MPI",
                                 finding.ranks.size() == 1 ? "" : "up to ", time(busiest.useful), time(mean),
                                 time(idlest.useful), idlest.rank, phrases::others_wait(run));
  if (!run.sampled()) {
    finding.advice = advice::record_to_settle;
    return {finding};
  }
  finding.code = grown_code(code_of(run, &CodeTime::time, std::array{busiest.rank}), code_of(run), 1);
  finding.evidence +=
      phrases::functions(run, fmt::format("Beyond the mean, rank {} spent", busiest.rank), finding.code);
  if (const std::vector<Rank> sharing = ranks_on_hyper_threads(run); sharing == finding.ranks) {
    const Explanation shared = hyper_threads(run, sharing);
    finding.reason = Reason::uneven_hyper_threads;
    finding.evidence += ' ' + shared.evidence;
    finding.advice = shared.advice;
    finding.fix = shared.fix;
  } else {
    blame_work_or_host(run, busiest, mean, finding);
  }
  Explanations found = kernel_on_busiest_rank(run);
  finding.lost = busiest.useful - mean;
  std::erase_if(
      found, [&](const Explanation& one) { return part_of(one.lost, finding.lost) < like_ranks_differ_by; });
  for (Explanation& one : found) {
    finding.lost -= one.lost;
    one.evidence += phrases::others_wait(run);
    if (one.code.empty()) one.code = finding.code;
  }
  if (found.empty() || part_of(finding.lost, busiest.useful - mean) >= like_ranks_differ_by)
    found.push_back(finding);
  return found;
}

}  // namespace mpiwhy::rules
