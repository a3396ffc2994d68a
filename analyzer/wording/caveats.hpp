#pragma once

#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Set if the launcher started more processes than MPI saw.
std::optional<std::string> launcher_mismatch(const Run& run);

// What a reader must know before trusting the run's figures.
std::vector<std::string> caveats_of(const Run& run);

// Warnings for settings that are a near miss of a real one, or meant for another MPI than the job's.
std::vector<std::string> doubtful_settings(const Job& job);

}  // namespace mpiwhy
