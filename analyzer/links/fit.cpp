#include <tbb/parallel_invoke.h>

#include <numeric>

#include "analyzer/links/shares.hpp"
#include "formats/base/statistics.hpp"

namespace mpiwhy::links {
namespace {

// No host of the last fifteen years passes data through its memory more slowly.
constexpr double slowest_copy_rate = 2e9;

// A link that was never saturated shows too low a rate, so the usual one is taken from among the fastest.
ShownRate usual_of(std::vector<ShownRate> rates) {
  const double large = std::min(steady_bytes, std::ranges::max(rates, {}, &ShownRate::bytes).bytes / 2);
  std::erase_if(rates, [&](const ShownRate& shown) { return shown.bytes < large; });
  const double best = std::ranges::max(rates, {}, &ShownRate::rate).rate;
  std::erase_if(rates, [&](const ShownRate& shown) { return clearly_slower * shown.rate < best; });
  std::ranges::stable_sort(rates, {}, &ShownRate::rate);
  return rates[rates.size() * 3 / 4];
}

// Gives each part's rate too.
std::vector<ShownRate> fit_link(const Job& job, const Parts& parts, std::span<const Transfer> transfers,
                                std::span<const Flow> flows, LinkFit& fit) {
  const std::size_t count = std::ranges::max(parts) + 1;
  fit_latency(job, parts, transfers, flows, usual_of(rates_shown(flows, transfers, count, 0)).rate, fit);
  std::vector<ShownRate> rates = rates_shown(flows, transfers, count, fit.least_latency);
  if (const ShownRate usual = usual_of(rates); usual.rate > 0) {
    fit.bandwidth = usual.rate;
    fit.achieved = usual.with_latency;
    fit.is_least = !usual.firm;
  }
  return rates;
}

// Here each rank is a part. Collectives are judged, and fit nothing: they may copy less than they deliver.
void fit_within_hosts(const Job& job, Evidence evidence, LinkFit& fit, Fabric& fabric) {
  Parts ranks(job.ranks.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  const std::vector<Transfer> transfers = transfers_in(job, ranks, evidence);
  const std::vector<Flow> flows = flows_of(job, ranks, evidence, transfers);
  std::vector<Flow> arrivals;
  std::ranges::copy_if(flows, std::back_inserter(arrivals), [&](const Flow& flow) {
    return flow.link % 2 == 1 && transfers[flow.transfer].members.empty();
  });
  fit_link(job, ranks, transfers, arrivals, fit);
  const Observed seen{job, evidence, transfers, flows,
                      std::max(fit.latency.value_or(0), slowest_local_latency)};
  const std::vector<double> needs = seen.needs_at(
      [&](std::uint32_t) { return std::min(fit.bandwidth.value_or(HUGE_VAL), slowest_copy_rate); });
  fabric.local_shares = share_out(seen, {needs, needs, needs, true}, true, fabric.local_slow_collective);
}

std::optional<double> usual_nominal_rate(const Job& job) {
  std::vector<double> rates;
  for (const Host& host : job.hosts) {
    if (!host.link_bytes_per_second) return std::nullopt;
    rates.push_back(*host.link_bytes_per_second);
  }
  return quantile(rates, 0.5, std::greater<>());
}

void fit_between_hosts(const Job& job, Evidence evidence, LinkFit& fit, Fabric& fabric) {
  const Parts hosts = hosts_of_ranks(job);
  const std::vector<Transfer> transfers = transfers_in(job, hosts, evidence);
  const std::vector<Flow> flows = flows_of(job, hosts, evidence, transfers);
  const std::vector<ShownRate> rates = fit_link(job, hosts, transfers, flows, fit);
  for (std::size_t host = 0; host < rates.size(); ++host) {
    if (rates[host].rate > 0) fabric.hosts[host].shown = rates[host].rate;
  }
  fabric.nominal = usual_nominal_rate(job);
  Observed seen{job, evidence, transfers, flows, fit.latency.value_or(0)};
  const Needs needs = find_bottlenecks(seen, fit, fabric);
  if (fit.is_least)
    std::tie(seen.usual, seen.nominal) = std::pair(fit.bandwidth.value_or(0), fabric.nominal.value_or(0));
  const bool tells = fit.latency || (fabric.nominal && !fabric.is_far_below_nominal(fit)) ||
                     usual_of(rates).bytes >= steady_bytes;
  fabric.shares = share_out(seen, needs, tells, fabric.slow_collective);
}

}  // namespace

void fit(const Job& job, Evidence local, Evidence network, LinkFits& fits, Fabric& fabric) {
  if (job.ranks.empty()) return;
  // They fill different parts of the fabric.
  tbb::parallel_invoke([&] { fit_within_hosts(job, std::move(local), fits.local, fabric); },
                       [&] { fit_between_hosts(job, std::move(network), fits.network, fabric); });
}

}  // namespace mpiwhy::links
