#pragma once

// More ranks on a host compute for longer than perfect scaling. Either they slow each other down, or their
// work does not divide. Three things tell which, the firmest first: the same ranks on more hosts; copies of
// the base run side by side; and what limits the loops that grew.

#include "analyzer/rules/extra_computing.hpp"

namespace mpiwhy {

// `memory_bandwidth` where that limits the loops that grew, and else `node_contention`.
std::optional<Explanation> full_hosts(const Comparison& runs, double unexplained);
std::optional<Explanation> replicated_work(const Comparison& runs, double unexplained);

// Whether the runs' loops were inspected, and the one that grew most may wait for a memory that is busier.
bool may_be_full_hosts(const Comparison& runs);
// Whether the copies slowed down, and may only have outgrown a cache that holds the run's own data.
bool copies_may_have_spilled(const Comparison& runs);
// By how much each place computes longer than it should, most first.
PlaceShares grown_computing(const Comparison& runs);

}  // namespace mpiwhy
