#include "analyzer/wording/caveats.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

#include "analyzer/model/words.hpp"

namespace mpiwhy {
namespace {

// The settings that users tune, and their real neighbours, which must not be taken for slips.
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> real_settings = {{
    {"I_MPI_",
     "FABRICS FABRICS_LIST FALLBACK DEBUG PIN PIN_DOMAIN PIN_ORDER PIN_CELL PIN_MODE PIN_PROCESSOR_LIST "
     "PIN_PROCESSOR_EXCLUDE_LIST PIN_RESPECT_CPUSET PMI PMI2 PMI_LIBRARY OFI_PROVIDER OFI_LIBRARY "
     "OFI_LIBRARY_INTERNAL DAPL_PROVIDER TMI_PROVIDER SHM SHM_LMT EAGER_THRESHOLD INTRANODE_EAGER_THRESHOLD "
     "WAIT_MODE SPIN_COUNT THREAD_YIELD ASYNC_PROGRESS HYDRA_BOOTSTRAP HYDRA_IFACE PERHOST STATS "
     "JOB_RESPECT_PROCESS_PLACEMENT ADJUST_ALLREDUCE ADJUST_IALLREDUCE ADJUST_BCAST ADJUST_IBCAST"},
    {"OMPI_MCA_",
     "btl mtl pml plm bml osc coll io btl_tcp_if_include btl_tcp_if_exclude oob_tcp_if_include "
     "oob_tcp_if_exclude mpi_yield_when_idle mpi_leave_pinned hwloc_base_binding_policy "
     "rmaps_base_mapping_policy rmaps_base_oversubscribe btl_vader_single_copy_mechanism btl_tcp_eager_limit "
     "btl_vader_eager_limit"},
    {"MPIR_CVAR_", "NOLOCAL NO_LOCAL ASYNC_PROGRESS CH4_NETMOD"},
    {"MPICH_", "ASYNC_PROGRESS RANK_REORDER_METHOD GPU_SUPPORT_ENABLED"},
    {"MV2_", "ENABLE_AFFINITY CPU_MAPPING CPU_BINDING_POLICY CPU_BINDING_LEVEL USE_SHARED_MEM IBA_HCA"},
    {"UCX_", "TLS NET_DEVICES RNDV_THRESH MAX_RNDV_RAILS"},
    {"FI_", "PROVIDER PROVIDER_PATH TCP_IFACE"},
    {"OMP_", "NUM_THREADS PROC_BIND PLACES WAIT_POLICY SCHEDULE DYNAMIC STACKSIZE"},
    {"MKL_", "NUM_THREADS DYNAMIC"},
    {"OPENBLAS_", "NUM_THREADS"},
}};

bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

// Whether the two differ, case aside, by at most one letter added, lost or changed, or two swapped.
bool is_slip_of(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty() && same_letter(a.front(), b.front())) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  while (!a.empty() && !b.empty() && same_letter(a.back(), b.back())) {
    a.remove_suffix(1);
    b.remove_suffix(1);
  }
  return (a.size() <= 1 && b.size() <= 1) ||
         (a.size() == 2 && b.size() == 2 && same_letter(a[0], b[1]) && same_letter(a[1], b[0]));
}

std::string intended_name(const std::string& name) {
  // Short names are too close to each other for one letter to mean a slip.
  constexpr std::size_t shortest_telling_name = 5;
  std::string intended;
  for (const auto& [prefix, names] : real_settings) {
    std::istringstream list{std::string(names)};
    for (std::string rest; list >> rest;) {
      const std::string real = std::string(prefix) + rest;
      if (real == name) return "";
      const bool close = rest.size() < shortest_telling_name ? std::ranges::equal(name, real, same_letter)
                                                             : is_slip_of(name, real);
      if (close && intended.empty()) intended = real;
    }
  }
  return intended;
}

// From 23.11, Slurm sets these in every job, so that any MPI's launcher would use srun.
bool is_set_by_slurm(std::string_view name, std::string_view value) {
  return (name == "I_MPI_HYDRA_BOOTSTRAP" && value == "slurm") ||
         (name == "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS" &&
          value.find("--external-launcher") != std::string_view::npos);
}

// The MPI that reads `name`, if that is not `family`.
std::string_view other_owner(std::string_view name, MpiFamily family) {
  // Module files set these for the compiler wrappers.
  for (const std::string_view ending : {"_ROOT", "_DIR", "_CC", "_CXX", "_FC", "_F77", "_F90"}) {
    if (name.ends_with(ending)) return "";
  }
  if (name.starts_with("I_MPI_") && family != MpiFamily::intel) return "Intel MPI";
  if (name.starts_with("OMPI_MCA_") && family != MpiFamily::open_mpi) return "Open MPI";
  if ((name.starts_with("MV2_") || name.starts_with("MVP_")) && family != MpiFamily::mvapich)
    return "MVAPICH";
  if ((name.starts_with("MPICH_") || name.starts_with("MPIR_CVAR_")) && family == MpiFamily::open_mpi)
    return "MPICH";
  return "";
}

}  // namespace

std::vector<std::string> doubtful_settings(const Job& job) {
  std::vector<std::string> warnings;
  std::map<std::string_view, std::vector<std::string>> by_owner;
  for (const auto& [name, value] : job.settings) {
    if (is_set_by_slurm(name, value)) continue;
    if (const std::string intended = intended_name(name); !intended.empty()) {
      warnings.push_back(
          fmt::format("{} is set, which is no setting that mpiwhy knows. Was {} meant?", name, intended));
    }
    const std::string_view owner = job.mpi == MpiFamily::unknown ? "" : other_owner(name, job.mpi);
    if (!owner.empty()) by_owner[owner].push_back(name);
  }
  for (const auto& [owner, names] : by_owner) {
    warnings.push_back(fmt::format("{} {} meant for {}, which this run did not use.", words::list(names),
                                   names.size() == 1 ? "is" : "are", owner));
  }
  return warnings;
}

}  // namespace mpiwhy
