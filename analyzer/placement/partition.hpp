#pragma once

#include "analyzer/placement/placement.hpp"

namespace mpiwhy {

// Cuts the communication graph into parts of exactly the sizes that `present` has. Nothing without METIS.
std::optional<Placement> partition(std::span<const Edge> edges, const Placement& present);

}  // namespace mpiwhy
