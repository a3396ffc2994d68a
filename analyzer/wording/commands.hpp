#pragma once

// What to try, in the words of the job's own launcher and MPI.

#include "analyzer/model/fix.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy::wording {

// "`mpirun --bind-to core`"
std::string spelled(const Job& job, const Fix& fix);
// "without `UCX_TLS=tcp`", of what the fix removes.
std::string without(const Job& job, const Fix& fix);
// One of those two, or a description if the remedy has no fix.
std::string spelled(const Run& run, const Remedy& remedy);

std::string other_algorithm(const Job& job, std::string_view function);
std::string avoid_hosts(const Job& job, std::span<const std::string> hosts, std::size_t name_width);
std::string whole_hosts(const Job& job);
std::string show_transport(const Job& job);
std::string other_start(const Job& job);

}  // namespace mpiwhy::wording
