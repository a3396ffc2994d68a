#pragma once

// Facts about the process and its host that do not change during a run.

#include <sched.h>

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "formats/journal/header.hpp"

namespace mpiwhy::interposer {

// Named as in formats/archive/names.hpp. An empty value stands for one that the host could not tell.
using Facts = std::vector<std::pair<std::string, std::string>>;

// The variables on the allow-list. Read them before MPI_Init, which sets some itself.
Facts read_settings();
Facts read_program_and_host();

// Both from the text of MPI_Get_library_version.
std::string mpi_family(const std::string& version);
std::string mpi_name_and_version(const std::string& version);

std::string host_name();
std::string allowed_cpus(int thread_id);
using CpuSet = std::array<cpu_set_t, 8>;
void add_allowed_cpus(int thread_id, CpuSet& cpus);
std::string list_of(const CpuSet& sets);

// On the monotonic clock; never too early, and at most one scheduler tick too late.
std::int64_t start_ns_of(const formats::journal::Identity& process);

}  // namespace mpiwhy::interposer
