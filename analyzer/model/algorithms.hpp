#pragma once

// The settings that choose a collective's algorithm in MPI's place.

#include "analyzer/model/job.hpp"

namespace mpiwhy {

// As a variable. Empty for an unknown MPI.
std::optional<std::string> algorithm_setting(MpiFamily mpi, std::string_view function);

bool forces_algorithm(const Job& job, std::string_view function);

}  // namespace mpiwhy
