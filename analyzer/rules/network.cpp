#include <utility>
#include "analyzer/advice/host_capacity.hpp"
#include "analyzer/advice/placement.hpp"
#include "analyzer/model/cores.hpp"
#include "analyzer/model/transport.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

// Another map is worth naming if it takes this share off the busiest link.
constexpr double clear_relief = 0.2;

// Bytes that a map takes off the busiest link save their share of its time.
bool propose_map(const Run& run, Explanation& found) {
  const auto proposal = propose_placement(run);
  if (!proposal) return false;
  const double relief = 1 - static_cast<double>(busiest_link_bytes(run, proposal->hosts)) /
                                static_cast<double>(busiest_link_bytes(run, placement_of(run)));
  if (relief < clear_relief) return false;
  const advice::Remedy blocks =
      proposal->in_blocks
          ? advice::consecutive_ranks_together(*run.job)
          : advice::Remedy{fmt::format("the map that `mpiwhy predict {} --rankfile FILE` writes",
                                       words::shell_word(run.name))};
  found.propose(
      fmt::format("With ranks that talk to each other on one host, {} would cross instead of {}: try {}.",
                  phrases::size(proposal->network_bytes), phrases::size(totals_of(run.traffic.network).bytes),
                  blocks.text),
      blocks.fix, relief * run.fabric.shares.bandwidth * run.causes.or_zero(Cause::network));
  return true;
}

Explanation with_less_traffic(const Run& run, Explanation found, std::string_view what_predict_shows) {
  const SizeClass messages = totals_of(run.traffic.network);
  const bool has_better_map = found.reason == Reason::bandwidth && propose_map(run, found);
  if (fits_on_one_host(run)) {
    if (found.fix) found.or_else(found.fix, found.fix->saves);
    const advice::Remedy together = advice::one_host(*run.job, threads_of(run));
    found.propose(
        fmt::format("One host has the cores and the memory for all ranks: try {}.", together.text),
        together.fix,
        run.causes.or_zero(Cause::network) - seconds_in_memory(run, messages, run.traffic.network_collectives,
                                                               network_bytes_of(run) - messages.bytes));
  } else if (!has_better_map) {
    found.advice = fmt::format(
        "A larger problem has less traffic for its work. `mpiwhy predict {}` shows what {} would save, and "
        "`mpiwhy sweep` whether fewer hosts are faster.",
        words::shell_word(run.name), what_predict_shows);
  }
  return found;
}

Explanation bandwidth(const Run& run, double rate) {
  const std::uint64_t bytes = busiest_link_bytes(run, placement_of(run));
  return with_less_traffic(
      run,
      {.reason = Reason::bandwidth,
       .evidence = fmt::format("At the measured rate the busiest link needs {} for its {}.",
                               words::seconds(static_cast<double>(bytes) / rate), phrases::size(bytes))},
      "a faster link");
}

Explanation slow_link(const Run& run, double usual) {
  Explanation found{.reason = Reason::slow_link};
  std::vector<std::string> names;
  double rate = usual;
  for (std::size_t host = 0; host < run.fabric.hosts.size(); ++host) {
    if (!run.fabric.hosts[host].is_slow) continue;
    names.push_back(run.job->hosts[host].name);
    rate = std::min(rate, run.fabric.hosts[host].shown.value_or(usual));
    if (const auto own = run.job->hosts[host].link_bytes_per_second; own && own < run.fabric.nominal)
      found.evidence +=
          fmt::format(" {} itself gives its link's speed as {}.", names.back(), words::bit_rate(*own));
  }
  for (const RankFigures& rank : run.ranks) {
    if (run.fabric.hosts[run.job->ranks[rank.rank].host].is_slow) found.ranks.push_back(rank.rank);
  }
  found.evidence = fmt::format(
      "Data to and from {} moves at {}, against {} on the other hosts' links.{}{}", words::list(names),
      words::bit_rate(rate), words::bit_rate(usual), found.evidence,
      run.fabric.one_of_the_slow ? " They only communicate together, so the fault may be in just one of them."
                                 : "");
  found.advice =
      fmt::format("Try {}, and have that host's cable, card and switch port checked (`ethtool`, `ibstat`).",
                  advice::avoid_hosts(*run.job, names));
  return found;
}

Explanation congestion(const Run& run, const SharedLimit& shared, double usual) {
  std::vector<std::string> first_group;
  for (std::size_t host = 0; host < shared.group_of_host.size(); ++host) {
    if (shared.group_of_host[host] == 0) first_group.push_back(run.job->hosts[host].name);
  }
  const std::string evidence = first_group.empty()
                                   ? fmt::format(
                                         "A host's link carries {} while few hosts send, but all hosts "
                                         "together never get more than {}.",
                                         words::bit_rate(usual), words::bit_rate(shared.rate))
                                   : fmt::format(
                                         "The hosts form {} groups, such as {}. Within one, each link "
                                         "carries {}; but a whole group reaches the others at only {}.",
                                         std::ranges::max(shared.group_of_host) + 1, words::list(first_group),
                                         words::bit_rate(usual), words::bit_rate(shared.rate));
  return {.reason = Reason::congestion,
          .evidence = evidence,
          .advice = fmt::format(
              "Faster links on the hosts would not help. Ask for hosts on one switch{}, or run on fewer.",
              run.job->launcher == LauncherKind::srun ? " (`sbatch --switches=1`)" : "")};
}

// With IP over InfiniBand the port is not idle, but TCP still goes through the kernel.
std::optional<Explanation> tcp_fallback(const Run& run) {
  const Job& job = *run.job;
  if (uses_tcp_between_hosts(run) != true ||
      !std::ranges::all_of(job.hosts, [](const Host& host) { return host.rdma_port.has_value(); }))
    return std::nullopt;
  const Host& host = job.hosts[0];
  Explanation found{
      .reason = Reason::tcp_fallback,
      .evidence = fmt::format(
          "The ranks sent {} over TCP, although each host has an active RDMA port. That of {} is {}{}.",
          phrases::size(tcp_bytes_of(run, &Transports::tcp_remote_bytes)), host.name,
          host.rdma_port.value_or(""),
          host.rdma_bytes ? ", and carried " + phrases::size(*host.rdma_bytes) : "")};
  const advice::Remedy any = advice::any_transport(job);
  found.propose(
      any.fix
          ? fmt::format("Let MPI use that port: run the job {}.", any.text)
          : fmt::format("Load an MPI that was built for that port. See why this one did not use it with {}.",
                        advice::show_transport(job)),
      any.fix, run.causes.or_zero(Cause::network) - seconds_over_rdma(run));
  return found;
}

Explanation far_below_nominal(const Run& run, double rate) {
  const bool over_tcp = uses_tcp_between_hosts(run) == true;
  return {.evidence = fmt::format("The data moved at {}, far below the links' speed. The trace cannot tell "
                                  "whether one link, a switch{} held it back.",
                                  words::bit_rate(rate),
                                  run.links.network.is_least ? " or the collectives' algorithm"
                                  : over_tcp                 ? " or TCP itself"
                                                             : " or the hosts"),
          .advice =
              "Run `osu_bw` between each host and another, one pair at a time. If one pair is slow, it is "
              "that link; if all are, the hosts or their MPI; if none is, a switch or the algorithm."};
}

Explanations reasons_by_share(const Run& run, Time all) {
  const Fabric& fabric = run.fabric;
  const TransferShares& shares = fabric.shares;
  const double rate = run.links.network.bandwidth.value_or(0);
  Explanations found;
  // Where the ranks that a fault holds up had time to spare, that comes off the fault's part.
  const double faults = shares.slow_link + shares.congestion;
  const double spare =
      std::clamp(1 - run.causes.or_zero(Cause::network) / seconds(all + Time(1)), 0.0, faults / 2);
  const auto add = [&](double share, Explanation explanation) {
    const bool is_fault = explanation.reason == Reason::slow_link || explanation.reason == Reason::congestion;
    found.emplace_back(std::move(explanation)).lost =
        scaled(all, is_fault && faults > 0 ? share * (1 - spare / faults) : share);
  };
  double untold = 1 - shares.slow_link - shares.congestion - shares.slow_collective;
  if (shares.slow_link > 0) add(shares.slow_link, slow_link(run, rate));
  if (fabric.shared) add(shares.congestion, congestion(run, *fabric.shared, rate));
  if (shares.slow_collective > 0) {
    add(shares.slow_collective, slow_collective(run, fabric.slow_collective));
    found.back().reason = Reason::slow_collective;
  }
  if (const auto fallback = tcp_fallback(run)) {
    add(untold, *fallback);
    return found;
  }
  if (shares.bandwidth > 0)
    add(shares.bandwidth,
        fabric.is_far_below_nominal(run.links.network) ? far_below_nominal(run, rate) : bandwidth(run, rate));
  if (shares.latency > 0)
    add(shares.latency,
        with_less_traffic(
            run,
            {.reason = Reason::latency, .evidence = "Each transfer pays the latency, however small it is."},
            "a lower latency"));
  untold -= shares.bandwidth + shares.latency;
  if (const auto same = std::ranges::find(found, std::optional<Reason>(), &Explanation::reason);
      same != found.end())
    same->lost += scaled(all, untold);
  else
    add(untold,
        {.evidence = "The trace does not show whether latency, bandwidth or something else takes that time.",
         .advice = "To tell them apart, run `osu_latency` and `osu_bw` on these hosts."});
  return found;
}

}  // namespace

Explanations network(const Run& run) {
  const auto users = phrases::concerned(run, [](const RankFigures& rank) { return rank.transfers.network; });
  Explanations found = reasons_by_share(run, users.most);
  Explanation& largest = *std::ranges::max_element(found, {}, &Explanation::lost);
  // Every network has some of each reason. Too little to be told goes with the largest.
  for (Explanation& one : found) {
    if (one.ranks.empty()) one.ranks = users.ranks;
    if (&one != &largest && part_of(one.lost, users.most) < least_finding_share)
      largest.lost += std::exchange(one.lost, {});
  }
  const auto nominal = run.fabric.nominal;
  largest.evidence = fmt::format(
      "{} on {} between hosts.{}{} {}{}", phrases::spent(run, users),
      phrases::traffic(totals_of(run.traffic.network), run.traffic.network_collectives),
      phrases::fit(run.links.network),
      nominal ? fmt::format(" The hosts give their links' speed as {}.", words::bit_rate(*nominal)) : "",
      largest.evidence,
      phrases::mostly_in(run, [](const SiteFigures& site) { return site.transfers.network; }));
  return found;
}

}  // namespace mpiwhy::rules
