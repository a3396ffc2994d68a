#pragma once

#include <array>
#include <bit>
#include <optional>
#include <span>

#include "analyzer/model/figures.hpp"

namespace mpiwhy {

// About where copying a message starts to cost more than handling it.
inline constexpr std::uint64_t bulk_bytes = 4096;

// One cell of the sparse communication matrix.
struct Edge {
  Rank from = 0, to = 0;
  std::uint64_t count = 0, bytes = 0;
};

// Class k holds the sizes from 2^(k-1) to 2^k - 1; class 0 the empty messages.
struct SizeClass {
  std::uint64_t count = 0, bytes = 0;
  std::uint64_t timed = 0;  // matched, with the receiver already waiting
  Time flight{};            // of those, from the send's start to the receive's end
  void operator+=(const SizeClass& more) {
    using Self = SizeClass;
    add_fields(*this, more, &Self::count, &Self::bytes, &Self::timed, &Self::flight);
  }
};
using SizeHistogram = std::array<SizeClass, 43>;

inline SizeClass totals_of(std::span<const SizeClass> sizes) {
  SizeClass totals;
  for (const SizeClass& size : sizes) totals += size;
  return totals;
}

struct TrafficTotals {
  SizeHistogram local, network;
  std::uint64_t collectives = 0, network_collectives = 0, unmatched_collectives = 0;
  std::uint64_t local_collective_bytes =
      0;  // the least that their members received, where all are on one host

  SizeClass& class_of(std::uint64_t bytes, bool crosses_hosts) {
    return (crosses_hosts ? network : local)[std::bit_width(bytes)];
  }
  void operator+=(const TrafficTotals& more) {
    for (std::size_t i = 0; i < local.size(); ++i) {
      local[i] += more.local[i];
      network[i] += more.network[i];
    }
    using Self = TrafficTotals;
    add_fields(*this, more, &Self::collectives, &Self::network_collectives, &Self::unmatched_collectives,
               &Self::local_collective_bytes);
  }
};

// What the trace's own messages show of a kind of link. Either figure may be beyond them.
struct LinkFit {
  std::optional<double> latency;  // seconds, one way
  std::optional<double>
      bandwidth;                   // bytes per second in one direction, shared by the ranks that use the link
  double least_latency = 0;        // of the quickest tenth
  std::optional<double> achieved;  // bytes per second, with no allowance for latency
  double latency_error = 0;        // from the hosts' clocks, or a collective's unknown steps
  bool is_least = false;  // the bandwidth is from collectives that may have moved more than they must
};

// Even TCP does better within a host. A call that takes longer was busy with something else than its data.
inline constexpr double slowest_local_rate = 250e6, slowest_local_message = 50e-6;

struct LinkFits {
  LinkFit local, network;
};

}  // namespace mpiwhy
