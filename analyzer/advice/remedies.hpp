#pragma once

// What to try, as a value and as the user reads it.

#include <span>

#include "analyzer/model/fix.hpp"
#include "analyzer/model/job.hpp"

namespace mpiwhy::advice {

struct Remedy {
  std::string text;        // the command in backquotes, or a description
  std::optional<Fix> fix;  // empty if the launcher is unknown, or no flag can do it
};

using Settings = std::vector<std::pair<std::string, std::string>>;

// "`mpirun --bind-to core`"
std::string spelled(const Job& job, const Fix& fix);

Remedy bind_to_cores(const Job& job);
Remedy unbind(const Job& job);
Remedy physical_cores(const Job& job);
Remedy cores_per_rank(const Job& job, std::size_t cores);
Remedy ranks_per_host(const Job& job, std::size_t ranks);
Remedy fewer_ranks(const Job& job, std::size_t per_host);
Remedy consecutive_ranks_together(const Job& job);
Remedy one_host(const Job& job, std::size_t threads);
Remedy set_variables(const Job& job, const Settings& settings);
// For OpenMP, and each BLAS that the job had a setting for.
Remedy threads(const Job& job, std::size_t count);
// These three undo the job's own settings, and have no fix if it had none.
Remedy unbound_threads(const Job& job);
Remedy any_transport(const Job& job);
Remedy usual_algorithms(const Job& job);

std::string other_algorithm(const Job& job, std::string_view function);
std::string avoid_hosts(const Job& job, std::span<const std::string> hosts);
std::string whole_hosts(const Job& job);
std::string show_transport(const Job& job);
std::string other_start(const Job& job);

// For a cause that a trace without scheduler samples cannot tell from sleeping or from waiting for a CPU.
inline constexpr const char* record_to_settle =
    "This trace cannot tell computing from sleeping or waiting for a CPU; record the job with `mpiwhy "
    "record` to find out.";

// For a sleep that no sample shows.
inline constexpr const char* sample_to_settle =
    "Record a longer run, with sampling on, to see the system call and the file; `mpiwhy doctor` says "
    "whether this host allows sampling.";

}  // namespace mpiwhy::advice
