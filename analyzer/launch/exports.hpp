#pragma once

#include "analyzer/launch/stages.hpp"
#include "analyzer/launch/variables.hpp"

namespace mpiwhy::launch {

// Puts ours back wherever a stage would drop or replace them. What the user kept from the ranks stays away.
void keep_variables(StagedCommand& command, const Variables& ours);

// The same for a list as srun's --export takes it.
std::string with_slurm_exports(const std::string& list, const Variables& ours);

}  // namespace mpiwhy::launch
