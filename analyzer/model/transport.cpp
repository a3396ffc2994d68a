#include "analyzer/model/transport.hpp"

namespace mpiwhy {
namespace {

// Even an empty message has a header.
constexpr std::uint64_t least_header_bytes = 8;

template <typename Test>
bool any_rank(const Run& run, const Test& test) {
  return std::ranges::any_of(run.job->ranks,
                             [&](const Process& rank) { return std::invoke(test, rank.transports); });
}

bool carried_most(std::uint64_t carried, std::uint64_t bytes, std::uint64_t operations) {
  return carried > 0 && operations > 0 && 2 * carried >= bytes + least_header_bytes * operations;
}

}  // namespace

std::optional<std::uint64_t> message_bytes_between_hosts(const Run& run) {
  const auto has_hosts = [&](const Edge& edge) { return run.job->has_hosts_of(edge.from, edge.to); };
  if (!run.job->hosts_known || !std::ranges::all_of(run.edges, has_hosts)) return std::nullopt;
  return totals_of(run.traffic.network).bytes;
}

std::uint64_t network_bytes_of(const Run& run) {
  std::uint64_t bytes = totals_of(run.traffic.network).bytes;
  for (const HostLink& host : run.fabric.hosts) bytes += host.collectives.received;
  return bytes;
}

// Each end counts a connection's bytes.
std::uint64_t tcp_bytes_of(const Run& run, std::optional<std::uint64_t> Transports::*which) {
  std::uint64_t bytes = 0;
  for (const Process& rank : run.job->ranks) bytes += (rank.transports.*which).value_or(0);
  return bytes / 2;
}

std::optional<bool> uses_tcp_within_hosts(const Run& run) {
  const TrafficTotals& traffic = run.traffic;
  const SizeClass messages = totals_of(traffic.local);
  if (any_rank(run, [](const Transports& seen) { return seen.tcp_local_bytes.has_value(); })) {
    return carried_most(tcp_bytes_of(run, &Transports::tcp_local_bytes),
                        messages.bytes + traffic.local_collective_bytes,
                        messages.count + traffic.collectives - traffic.network_collectives);
  }
  // Connections are counted at MPI_Finalize. No message passes through the kernel's TCP this quickly.
  constexpr double quickest_tcp_latency = 2e-6;
  if (std::ranges::all_of(run.job->ranks,
                          [](const Process& rank) { return rank.ending == Ending::killed; }) &&
      run.links.local.latency.value_or(HUGE_VAL) > quickest_tcp_latency)
    return std::nullopt;
  if (!any_rank(run, &Transports::tcp_within_host)) return false;
  if (any_rank(run, [](const Transports& seen) { return seen.tcp_within_host && !seen.shared_memory; }))
    return true;
  return std::nullopt;
}

std::optional<bool> uses_tcp_between_hosts(const Run& run) {
  if (any_rank(run, [](const Transports& seen) { return seen.tcp_remote_bytes.has_value(); })) {
    return carried_most(tcp_bytes_of(run, &Transports::tcp_remote_bytes), network_bytes_of(run),
                        totals_of(run.traffic.network).count + run.traffic.network_collectives);
  }
  if (!any_rank(run, &Transports::tcp_between_hosts)) return false;
  if (any_rank(run, [](const Transports& seen) { return seen.tcp_between_hosts && !seen.rdma; })) return true;
  return std::nullopt;
}

}  // namespace mpiwhy
