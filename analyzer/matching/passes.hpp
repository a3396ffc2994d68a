#pragma once

// From timelines to the graph of dependencies, in this order. Every worker runs each pass.

#include "analyzer/matching/graph.hpp"
#include "analyzer/matching/traffic.hpp"
#include "analyzer/model/run.hpp"
#include "analyzer/timelines/block.hpp"

namespace mpiwhy {

// Both add their dependencies to the graph and the standard waits to the figures, and free the records that
// they have used up.
void match_messages(Graph& graph, Traffic& traffic);
void match_collectives(Graph& graph, Traffic& traffic);

// Of a job that did not finish: ends each rank's work where it got stuck, and notes how in
// RankFigures::stuck. Its later calls keep their places, but take no time.
void stop_where_stuck(Graph& graph);

// All workers get the same fits, and worker 0 the fabric.
LinkFits fit_links(Block& block, Traffic& traffic, Fabric& fabric);

// Decides how much of each call's transfer was really spent waiting for a CPU, by the rank or its partners,
// and stores it as Stall::contention.
void charge_contention(Graph& graph, Traffic& traffic, const LinkFits& links);

// Marks the slow transfers that ended as soon as their partner came back into MPI.
void find_unprogressed(Block& block, const LinkFits& links);

}  // namespace mpiwhy
