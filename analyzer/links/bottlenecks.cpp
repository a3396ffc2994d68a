#include "analyzer/links/bottlenecks.hpp"

#include <map>
#include <numeric>
#include <utility>

namespace mpiwhy::links {
namespace {

// Of the time that the usual link leaves unexplained.
constexpr double share_to_explain = 0.6;
// Of all the time in transfers. Less is the tail that every network has.
constexpr double least_excess = 0.02;
constexpr std::size_t most_slow_links = 16;

void raise_to(std::vector<double>& needs, std::span<const Flow> flows,
              const std::function<double(std::uint32_t)>& rate_of) {
  for (const Flow& flow : flows)
    needs[flow.transfer] = std::max(needs[flow.transfer], flow.load / rate_of(flow.part()));
}

class Search {
 public:
  Search(const Observed& seen, std::vector<double> healthy)
      : seen_(seen), healthy_(std::move(healthy)), excess_(excess_over(healthy_)) {}

  bool has_excess() const {
    double all = 0;
    for (const Transfer& transfer : seen_.transfers)
      all += shows_rate(transfer) ? transfer.weight * transfer.exposed() : 0;
    return excess_ > least_excess * all;
  }

  // Marks them, if they explain enough. A neighbour's calls wait for a slow host too, but only some of them.
  bool find_slow_links(double usual, Fabric& fabric) const {
    constexpr double as_good = 0.97;
    std::vector<double> needs = healthy_;
    std::vector<HostLink> hosts = fabric.hosts;
    bool is_tie = false;
    for (std::size_t round = 0; round < most_slow_links; ++round) {
      const std::vector<double> gains = gains_by_host(needs, usual, hosts);
      const std::uint32_t best = std::ranges::max_element(gains) - gains.begin();
      if (gains[best] < (1 - share_to_explain) / most_slow_links * excess_ * (round + 1)) break;
      raise_to(needs, seen_.flows,
               [&](std::uint32_t host) { return host == best ? hosts[host].shown.value_or(usual) : usual; });
      hosts[best].is_slow = true;
      const std::vector<double> left = gains_by_host(needs, usual, hosts);
      for (std::uint32_t host = 0; host < hosts.size(); ++host) {
        if (host != best && gains[host] >= as_good * gains[best] && left[host] <= (1 - as_good) * gains[best])
          hosts[host].is_slow = is_tie = true;
      }
    }
    const std::size_t count = std::ranges::count_if(hosts, &HostLink::is_slow);
    if (!explains(needs) || 2 * count >= hosts.size()) return false;
    fabric.hosts = std::move(hosts);
    fabric.one_of_the_slow = is_tie;
    return true;
  }

  // Hosts that reach each other quickly are behind one switch.
  std::optional<std::vector<double>> find_shared_limit(Fabric& fabric) const {
    const Parts hosts = hosts_of_ranks(seen_.job);
    const std::vector<std::uint32_t> groups = quick_groups(hosts);
    const std::uint32_t count = std::ranges::max(groups) + 1;
    if (2 * count > groups.size() && count > 1) return std::nullopt;
    Parts parts = hosts;
    for (std::uint32_t& part : parts) part = count > 1 ? groups[part] : part;
    const std::vector<Flow> flows = flows_of(seen_.job, parts, seen_.evidence, seen_.transfers, count == 1);
    const double rate =
        std::ranges::max(rates_shown(flows, seen_.transfers, count, seen_.latency), {}, &ShownRate::rate)
            .rate;
    if (rate == 0) return std::nullopt;
    std::vector<double> needs = healthy_;
    raise_to(needs, flows, [&](std::uint32_t) { return rate; });
    if (!explains(needs)) return std::nullopt;
    fabric.shared = {count > 1 ? groups : std::vector<std::uint32_t>(), rate};
    return needs;
  }

 private:
  static bool shows_rate(const Transfer& transfer) {
    return transfer.firm && !transfer.disturbed && transfer.block > latency_bound_bytes;
  }

  // Large blocks are passed on to each member in turn.
  double excess_in(std::size_t index, double need) const {
    const Transfer& transfer = seen_.transfers[index];
    const double steps = static_cast<double>(transfer.flights.size() + transfer.members.size()) + 2;
    const bool is_slow = transfer.exposed() > clearly_slower * healthy_[index] + steps * seen_.latency;
    return shows_rate(transfer) && is_slow ? transfer.weight * std::max(transfer.exposed() - need, 0.0) : 0;
  }
  double excess_over(std::span<const double> needs) const {
    double excess = 0;
    for (std::size_t i = 0; i < needs.size(); ++i) excess += excess_in(i, needs[i]);
    return excess;
  }
  bool explains(std::span<const double> needs) const {
    return excess_over(needs) < (1 - share_to_explain) * excess_;
  }

  std::vector<double> gains_by_host(std::span<const double> needs, double usual,
                                    std::span<const HostLink> hosts) const {
    std::vector<double> gains(hosts.size());
    std::vector<std::pair<std::uint32_t, double>> latest(hosts.size(),
                                                         {UINT32_MAX, 0});  // transfer, and its gain
    for (const Flow& flow : seen_.flows) {
      const double rate = hosts[flow.part()].shown.value_or(usual);
      if (clearly_slower * rate > usual) continue;
      const double gain =
          excess_in(flow.transfer, needs[flow.transfer]) - excess_in(flow.transfer, flow.load / rate);
      auto& [transfer, counted] = latest[flow.part()];
      if (std::exchange(transfer, flow.transfer) != flow.transfer) counted = 0;
      if (gain > counted) gains[flow.part()] += gain - std::exchange(counted, gain);
    }
    return gains;
  }

  std::vector<std::uint32_t> quick_groups(const Parts& hosts) const {
    constexpr double little = 0.2;
    std::map<std::pair<std::uint32_t, std::uint32_t>, double> balance;  // below 0 if the way is slow
    for (std::size_t i = 0; i < seen_.transfers.size(); ++i) {
      const Transfer& transfer = seen_.transfers[i];
      if (!shows_rate(transfer)) continue;
      // Transfers that were delayed otherwise, or overlapped with work, do not count.
      const double vote = little * transfer.weight * transfer.exposed() - excess_in(i, healthy_[i]);
      for (const Flight& flight : transfer.flights)
        balance[{hosts[flight.sender], hosts[flight.receiver]}] += vote;
      for (const Member& member : transfer.shares)
        balance[{hosts[transfer.shares[0].rank], hosts[member.rank]}] += vote;
    }
    std::vector<std::uint32_t> groups(seen_.job.hosts.size());
    std::iota(groups.begin(), groups.end(), 0);
    const auto first_of = [&](std::uint32_t host) {
      while (groups[host] != host) host = groups[host] = groups[groups[host]];
      return host;
    };
    for (const auto& [way, votes] : balance) {
      const std::uint32_t from = first_of(way.first), to = first_of(way.second);
      if (votes > 0) groups[std::max(from, to)] = std::min(from, to);
    }
    std::uint32_t count = 0;
    for (std::uint32_t host = 0; host < groups.size(); ++host)
      groups[host] = groups[host] == host ? count++ : groups[groups[host]];
    return groups;
  }

  const Observed& seen_;
  std::vector<double> healthy_;
  double excess_;
};

// Where all wait for all, timing cannot tell one link from another. But a host may say that it agreed on
// less.
bool mark_hosts_that_say_so(const Job& job, LinkFit& fit, Fabric& fabric) {
  if (!fabric.nominal) return false;
  const double nominal = *fabric.nominal;
  bool found = false;
  for (std::size_t i = 0; i < job.hosts.size(); ++i) {
    const double own = job.hosts[i].link_bytes_per_second.value_or(nominal),
                 shown = fabric.hosts[i].shown.value_or(0);
    if (clearly_slower * own > nominal || clearly_slower * shown < own || shown > clearly_slower * own)
      continue;
    found = fabric.hosts[i].is_slow = true;
    fit.bandwidth = std::max(fit.bandwidth.value_or(0), nominal * std::min(shown / own, 1.0));
  }
  return found;
}

}  // namespace

std::vector<double> Observed::needs_at(const std::function<double(std::uint32_t)>& rate_of) const {
  std::vector<double> needs(transfers.size());
  raise_to(needs, flows, rate_of);
  return needs;
}

Needs find_bottlenecks(const Observed& seen, LinkFit& fit, Fabric& fabric) {
  const bool is_told = mark_hosts_that_say_so(seen.job, fit, fabric);
  const double usual = fit.bandwidth.value_or(HUGE_VAL);
  Needs needs{seen.needs_at([&](std::uint32_t) { return usual; })};
  std::optional<std::vector<double>> shared;
  if (const Search search(seen, needs.healthy);
      !is_told && fit.bandwidth && seen.job.hosts.size() > 2 && search.has_excess()) {
    // The hosts at a thin spine's ends show their own links to be quick, which rules the first out.
    if (!search.find_slow_links(usual, fabric)) shared = search.find_shared_limit(fabric);
  }
  needs.with_slow_links = seen.needs_at([&](std::uint32_t host) {
    return fabric.hosts[host].is_slow ? fabric.hosts[host].shown.value_or(usual) : usual;
  });
  needs.as_found = shared.value_or(needs.with_slow_links);
  return needs;
}

}  // namespace mpiwhy::links
