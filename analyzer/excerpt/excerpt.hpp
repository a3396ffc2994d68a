#pragma once

#include "analyzer/matching/graph.hpp"
#include "analyzer/model/excerpt.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Every worker calls it. `run` and `foci` are read on worker 0, where the result is whole. The timelines must
// still have their messages and collectives, and the marks of the critical path.
Excerpt excerpt_of(const Graph& graph, const Run& run, std::span<const Focus> foci);

}  // namespace mpiwhy
