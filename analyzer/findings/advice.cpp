#include "analyzer/findings/advice.hpp"

#include <fmt/ranges.h>

#include <fmt/ranges.h>

#include "analyzer/launch/launcher.hpp"
#include "analyzer/model/words.hpp"

namespace mpiwhy::advice {
namespace {

using launch::Wish;

std::string spelled(const Job& job, Wish wish, const std::string& otherwise, std::string_view first = "",
                    std::string_view second = "") {
  const launch::Launcher launcher{job.launcher, job.mpi};
  std::string line;
  for (const std::string& argument : launcher.arguments(wish, first, second))
    line += ' ' + words::shell_word(argument);
  return line.empty() ? otherwise : fmt::format("`{}{}`", launcher.program(), line);
}

std::string open_mpi_parameter(const Job& job, std::string_view name, std::string_view value) {
  return spelled(job, Wish::set_open_mpi_parameter, fmt::format("`export OMPI_MCA_{}={}`", name, value), name,
                 value);
}

}  // namespace

std::string bind_to_cores(const Job& job) {
  return spelled(job, Wish::bind_to_cores, "binding each rank to a core of its own");
}

std::string cores_per_rank(const Job& job, std::size_t cores) {
  return spelled(job, Wish::cores_per_rank, fmt::format("{} cores for each rank", cores),
                 std::to_string(cores));
}

std::string ranks_per_host(const Job& job, std::size_t ranks) {
  return spelled(job, Wish::ranks_per_host, words::counted(ranks, "rank") + " a host", std::to_string(ranks));
}

std::string consecutive_ranks_together(const Job& job) {
  return spelled(job, Wish::consecutive_ranks_together, "placing consecutive ranks on the same host",
                 std::to_string(job.ranks_per_host()));
}

std::string set_variable(const Job& job, std::string_view name, std::string_view value) {
  return spelled(job, Wish::set_variable, fmt::format("`export {}={}`", name, value), name, value);
}

std::string avoid_hosts(const Job& job, std::span<const std::string> hosts) {
  return spelled(job, Wish::avoid_hosts, "a host list without " + words::list(hosts),
                 fmt::to_string(fmt::join(hosts, ",")));
}

std::string whole_hosts(const Job& job) {
  return job.launcher == LauncherKind::srun ? "whole hosts (`sbatch --exclusive`)"
                                            : "hosts that nobody else is using";
}

std::string shared_memory(const Job& job) {
  switch (job.mpi) {
    case MpiFamily::open_mpi:
      return open_mpi_parameter(job, "btl", "self,vader,tcp") + " (`sm` in place of `vader` from Open MPI 5)";
    case MpiFamily::intel: return set_variable(job, "I_MPI_FABRICS", "shm:ofi");
    case MpiFamily::unknown: return "your MPI's shared-memory transport";
    default: return "`unset MPIR_CVAR_NOLOCAL UCX_TLS FI_PROVIDER`";
  }
}

std::string show_transport(const Job& job) {
  if (job.mpi == MpiFamily::open_mpi) return set_variable(job, "OMPI_MCA_btl_base_verbose", "30");
  return job.mpi == MpiFamily::intel ? set_variable(job, "I_MPI_DEBUG", "5") : "your MPI's verbose mode";
}

std::string quicker_init(const Job& job) {
  if (const std::string option = spelled(job, Wish::quickest_start, ""); !option.empty())
    return option + " (see `srun --mpi=list`), or `mpirun` in the same allocation";
  if (job.mpi != MpiFamily::open_mpi || job.settings.contains("OMPI_MCA_pml"))
    return "another launcher on the same hosts";
  return fmt::format(
      "naming the transport, so that Open MPI does not probe the others ({}, or `ucx` on InfiniBand)",
      open_mpi_parameter(job, "pml", "ob1"));
}

}  // namespace mpiwhy::advice
