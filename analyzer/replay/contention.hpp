#pragma once

#include "analyzer/replay/graph.hpp"
#include "analyzer/replay/link_fit.hpp"

namespace mpiwhy {

// Decides how much of each call's transfer was really spent waiting for a CPU, by the rank or its partners,
// and stores it as Stall::contention.
void charge_contention(Graph& graph, Traffic& traffic, const LinkFits& links);

}  // namespace mpiwhy
