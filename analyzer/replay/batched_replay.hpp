#pragma once

#include "analyzer/replay/replay.hpp"

namespace mpiwhy {

// As `replay`, in a few exchanges for each batch; see matching/batches.hpp. Ghosts and Leaves get no times.
Replayed replay_in_batches(const Graph& graph, Time origin, const Removed& removed);

}  // namespace mpiwhy
