#include <utility>

#include "analyzer/advice/host_capacity.hpp"
#include "analyzer/advice/placement.hpp"
#include "analyzer/advice/remedies.hpp"
#include "analyzer/advice/transport_savings.hpp"
#include "analyzer/model/cores.hpp"
#include "analyzer/model/transport.hpp"
#include "analyzer/rules/call_patterns.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

// Another map is worth naming if it takes this share off the busiest link.
constexpr double clear_relief = 0.2;

Explanation fitted(std::optional<Reason> reason, double seconds, evidence::Any seen) {
  return {.reason = reason, .seconds = seconds, .basis = Basis::modelled, .evidence = std::move(seen)};
}

void offer_one_host(const Run& run, Explanation& found) {
  if (!advice::fits_on_one_host(run)) return;
  const LinkFit memory = uses_tcp_within_hosts(run) == false ? run.links.local : LinkFit();
  found.offer(advice::one_host(*run.job, threads_of(run)),
              advice::saved_by_shared_memory(run, run.causes.or_zero(Cause::network),
                                             advice::volume_between_hosts(run), memory));
}

// Bytes that a map takes off the busiest link save their share of its time.
Explanation bandwidth(const Run& run, double seconds, double rate) {
  Explanation found = fitted(Reason::bandwidth, seconds, {});
  evidence::Bandwidth seen{busiest_link_bytes(run, placement_of(run)), rate,
                           totals_of(run.traffic.network).bytes};
  offer_one_host(run, found);
  if (const auto map = propose_placement(run)) {
    const double relief =
        1 - static_cast<double>(busiest_link_bytes(run, map->hosts)) / static_cast<double>(seen.bytes);
    seen.bytes_with_map = map->network_bytes;
    if (relief >= clear_relief)
      found.offer(map->in_blocks ? advice::consecutive_ranks_together(*run.job) : Remedy{Action::rank_map},
                  Saving::of(relief * run.fabric.shares.bandwidth * run.causes.or_zero(Cause::network)));
  }
  found.evidence = seen;
  return found;
}

Explanation slow_link(const Run& run, double seconds, double usual) {
  evidence::SlowLink seen{.rate = usual, .usual_rate = usual, .may_be_one = run.fabric.one_of_the_slow};
  for (std::uint32_t host = 0; host < run.fabric.hosts.size(); ++host) {
    if (!run.fabric.hosts[host].is_slow) continue;
    seen.hosts.push_back(host);
    seen.rate = std::min(seen.rate, run.fabric.hosts[host].shown.value_or(usual));
  }
  Explanation found = fitted(Reason::slow_link, seconds, seen);
  for (const RankFigures& rank : run.ranks) {
    if (run.fabric.hosts[run.job->ranks[rank.rank].host].is_slow) found.ranks.push_back(rank.rank);
  }
  return found;
}

// Every host must have a port that is meant for MPI, and that can carry more than TCP did. With IP over
// InfiniBand the port is not idle, but TCP still goes through the kernel.
std::optional<Explanation> tcp_fallback(const Run& run, double seconds) {
  double port_rate = HUGE_VAL;
  for (const Host& host : run.job->hosts)
    port_rate =
        std::min(port_rate, host.rdma_port && host.has_fast_port() ? host.rdma_port->bytes_per_second : 0);
  if (uses_tcp_between_hosts(run) != true || port_rate <= run.links.network.achieved.value_or(0))
    return std::nullopt;
  const Saving saving = advice::saved_by_rdma(run, seconds, port_rate);
  if (saving.at_most <= 0) return std::nullopt;
  Explanation found{.reason = Reason::tcp_fallback,
                    .seconds = seconds,
                    .evidence = evidence::TcpFallback{tcp_bytes_of(run, &Transports::tcp_remote_bytes)}};
  found.offer(advice::any_transport(*run.job), saving);
  return found;
}

Explanations faults(const Run& run, double per_fault_share, double per_share) {
  const Fabric& fabric = run.fabric;
  const double rate = run.links.network.bandwidth.value_or(0);
  Explanations found;
  if (fabric.shares.slow_link > 0)
    found.push_back(slow_link(run, fabric.shares.slow_link * per_fault_share, rate));
  if (fabric.shared)
    found.push_back(fitted(Reason::congestion, fabric.shares.congestion * per_fault_share,
                           evidence::Congestion{*fabric.shared, rate}));
  if (fabric.shares.slow_collective > 0) {
    found.push_back(fitted(Reason::slow_collective, fabric.shares.slow_collective * per_share,
                           evidence::SlowAlgorithm{fabric.slow_collective}));
    found.back().offer(advice::usual_algorithms(*run.job));
  }
  return found;
}

// Of what a network without faults takes.
void add_usual_costs(const Run& run, double seconds, double per_share, Explanations& found) {
  const LinkFit& link = run.links.network;
  const double by_bytes = run.fabric.shares.bandwidth * per_share,
               by_steps = run.fabric.shares.latency * per_share;
  const double untold = std::max(seconds - by_bytes - by_steps, 0.0), rate = link.bandwidth.value_or(0);
  const bool is_far_below = by_bytes > 0 && run.fabric.is_far_below_nominal(link);
  if (is_far_below)
    found.push_back(fitted({}, by_bytes + untold,
                           evidence::BelowNominal{rate, link.is_least, uses_tcp_between_hosts(run) == true}));
  else if (by_bytes > 0)
    found.push_back(bandwidth(run, by_bytes, rate));
  if (by_steps > 0)
    offer_one_host(run, found.emplace_back(fitted(Reason::latency, by_steps, evidence::Latency{})));
  if (!is_far_below) found.push_back({.seconds = untold, .evidence = evidence::UnknownTransfers{}});
}

}  // namespace

Explanations network(const Run& run, double unexplained) {
  const Concerned users = concerned_by(run, &Transfers::network);
  // The fits give shares of the time in transfers. Where the ranks that a fault holds up had time to spare,
  // that comes off the fault's share.
  const double of_faults = run.fabric.shares.slow_link + run.fabric.shares.congestion;
  const double spare =
      std::clamp(1 - run.causes.or_zero(Cause::network) / seconds(users.most + Time(1)), 0.0, of_faults / 2);
  const double per_share = unexplained / (1 - spare);
  Explanations found = faults(run, of_faults > 0 ? per_share * (1 - spare / of_faults) : 0, per_share);
  const double rest = std::max(unexplained - seconds_of(found), 0.0);
  if (auto fallback = tcp_fallback(run, rest))
    found.push_back(std::move(*fallback));
  else
    add_usual_costs(run, rest, per_share, found);

  // Every network has some of each reason. Too little to be told goes with the largest.
  Explanation& largest = *std::ranges::max_element(found, {}, &Explanation::seconds);
  for (Explanation& one : found) {
    if (one.ranks.empty()) one.ranks = users.ranks;
    if (&one != &largest && one.seconds < least_finding_share * per_share)
      largest.seconds += std::exchange(one.seconds, 0);
  }
  add_call_patterns(run, Cause::network, found);
  return found;
}

}  // namespace mpiwhy::rules
