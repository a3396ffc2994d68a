#pragma once

// Fixes as the user reads them: the launcher's arguments in backquotes, or a description where it has none.

#include <span>

#include "analyzer/model/job.hpp"

namespace mpiwhy::advice {

std::string bind_to_cores(const Job& job);
std::string cores_per_rank(const Job& job, std::size_t cores);
std::string ranks_per_host(const Job& job, std::size_t ranks);
std::string consecutive_ranks_together(const Job& job);
std::string set_variable(const Job& job, std::string_view name, std::string_view value);
std::string avoid_hosts(const Job& job, std::span<const std::string> hosts);
std::string whole_hosts(const Job& job);
std::string shared_memory(const Job& job);
std::string show_transport(const Job& job);
std::string quicker_init(const Job& job);

// For a cause that a trace without scheduler samples cannot tell from sleeping or from waiting for a CPU.
inline constexpr const char* record_to_settle =
    "This trace cannot tell computing from sleeping or waiting for a CPU; record the job with `mpiwhy "
    "record` to find out.";

}  // namespace mpiwhy::advice
