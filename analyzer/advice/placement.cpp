#include "analyzer/advice/placement.hpp"
#include "analyzer/links/crossings.hpp"

namespace mpiwhy {
namespace {

bool crosses(const Run& run, const Placement& placement, const Edge& edge) {
  return placement[edge.from] != placement[edge.to] && run.job->has_hosts_of(edge.from, edge.to);
}

}  // namespace

Placement placement_of(const Run& run) { return links::hosts_of_ranks(*run.job); }

Placement in_blocks_of(std::size_t ranks_per_host, std::size_t ranks) {
  Placement placement(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) placement[rank] = rank / ranks_per_host;
  return placement;
}

std::uint64_t crossing_bytes(const Run& run, const Placement& placement) {
  std::uint64_t bytes = 0;
  for (const Edge& edge : run.edges) bytes += crosses(run, placement, edge) ? edge.bytes : 0;
  return bytes;
}

std::uint64_t busiest_link_bytes(const Run& run, const Placement& placement) {
  std::vector<LinkBytes> hosts;
  for (const HostLink& host : run.fabric.hosts) hosts.push_back(host.collectives);
  for (const Edge& edge : run.edges) {
    if (!crosses(run, placement, edge)) continue;
    hosts[placement[edge.from]].sent += edge.bytes;
    hosts[placement[edge.to]].received += edge.bytes;
  }
  return std::ranges::max(hosts, {}, &LinkBytes::busier).busier();
}

std::optional<ProposedPlacement> propose_placement(const Run& run) {
  const Placement present = placement_of(run);
  const std::uint64_t now = crossing_bytes(run, present);
  if (now == 0 || run.ranks.size() != present.size()) return std::nullopt;

  ProposedPlacement best{present, 0, true};
  std::ranges::sort(best.hosts);
  best.network_bytes = crossing_bytes(run, best.hosts);
  // Less than a twentieth is not worth a user's trouble.
  const auto clearly_less = [](std::uint64_t bytes, std::uint64_t than) { return bytes < than - than / 20; };
  if (const auto parts = partition(run.edges, present)) {
    const std::uint64_t bytes = crossing_bytes(run, *parts);
    if (clearly_less(bytes, best.network_bytes)) best = {*parts, bytes, false};
  }
  return clearly_less(best.network_bytes, now) ? std::optional(best) : std::nullopt;
}

}  // namespace mpiwhy
