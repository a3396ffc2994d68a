#pragma once

// Open MPI's mpirun gives its environment only to the ranks on its own host. Its two ways to pass variables
// on, -x and mca_base_env_list, exclude each other before version 5, and a script may use either. So ours
// travel apart from both:
//
// - Up to version 4, `env` sets them for each host's daemon, as its launch agent. The ranks inherit them.
// - From version 5, PMIx is told to pass them on. An agent would not do: where daemons start each other,
//   theirs is cut short at its first '='.

#include "analyzer/launch/stages.hpp"
#include "analyzer/launch/variables.hpp"

namespace mpiwhy::launch {

// Returns the variables that mpirun needs for that. A command that shows no launcher may still start one.
Variables reach_open_mpi_hosts(StagedCommand& command, const Variables& ours);

}  // namespace mpiwhy::launch
