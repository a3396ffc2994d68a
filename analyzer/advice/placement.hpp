#pragma once

#include "analyzer/model/run.hpp"

namespace mpiwhy {

using Placement = std::vector<std::uint32_t>;  // the host of each rank

Placement placement_of(const Run& run);
Placement in_blocks_of(std::size_t ranks_per_host, std::size_t ranks);

// The point-to-point bytes that would cross between hosts.
std::uint64_t crossing_bytes(const Run& run, const Placement& placement);
// With the collectives' as they were, over the busiest host's link in its busier direction.
std::uint64_t busiest_link_bytes(const Run& run, const Placement& placement);

struct ProposedPlacement {
  Placement hosts;
  std::uint64_t network_bytes = 0;
  bool in_blocks = false;  // consecutive ranks share a host, which a launcher's flag can do
};

// A map to the same hosts, with as many ranks on each, that sends clearly less between them; if one is found.
std::optional<ProposedPlacement> propose_placement(const Run& run);

// Cuts the communication graph into parts of exactly the sizes that `present` has. Nothing without METIS.
std::optional<Placement> partition(std::span<const Edge> edges, const Placement& present);

}  // namespace mpiwhy
