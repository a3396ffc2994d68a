#pragma once

// Each remedy, with the flags and variables of the job's own launcher and MPI.

#include "analyzer/model/fix.hpp"
#include "analyzer/model/job.hpp"

namespace mpiwhy::advice {

using Settings = std::vector<std::pair<std::string, std::string>>;

Fix variables(const Job& job, const Settings& settings);

Remedy bind_to_cores(const Job& job);
Remedy unbind(const Job& job);
Remedy physical_cores(const Job& job);
Remedy cores_per_rank(const Job& job, std::size_t cores);
Remedy ranks_per_host(const Job& job, std::size_t ranks);
Remedy fewer_ranks(const Job& job, std::size_t per_host);
Remedy consecutive_ranks_together(const Job& job);
Remedy one_host(const Job& job, std::size_t threads);
// For OpenMP, and each BLAS that the job had a setting for.
Remedy threads(const Job& job, std::size_t count);
Remedy keep_memory(const Job& job);

// Empty unless the launcher has a flag for it.
std::optional<Remedy> ranks_per_gpu(const Job& job, std::size_t ranks);

// These are empty where they would change nothing.
std::optional<Remedy> spread_over_sockets(const Job& job);
std::optional<Remedy> tuned_blas(const Job& job);
std::optional<Remedy> yield(const Job& job);
std::optional<Remedy> skip_probing(const Job& job);
std::optional<Remedy> unbound_threads(const Job& job);
std::optional<Remedy> any_transport(const Job& job);
std::optional<Remedy> usual_algorithms(const Job& job);

}  // namespace mpiwhy::advice
