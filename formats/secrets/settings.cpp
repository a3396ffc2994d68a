#include "formats/secrets/settings.hpp"

#include <algorithm>

#include "formats/secrets/words.hpp"

namespace mpiwhy::formats::secrets {
namespace {

constexpr std::string_view allowed_prefixes =
    "OMPI_MCA_ PRTE_MCA_rmaps PRTE_MCA_hwloc I_MPI_ MPICH_ MPIR_CVAR_ MV2_ MVP_ HYDRA_BINDING HYDRA_MAPPING "
    "UCX_ UCC_ FI_ PSM2_ PSM3_ HCOLL_ OMP_ KMP_ GOMP_ MKL_ OPENBLAS_ BLIS_ SLURM_CPU_BIND_TYPE "
    "SLURM_CPUS_PER_TASK SLURM_DISTRIBUTION SLURM_HINT SLURM_JOB_CPUS_PER_NODE SLURM_JOB_PARTITION "
    "SLURM_MEM_BIND_TYPE "
    "SLURM_MPI_TYPE SLURM_NTASKS_PER_ SLURM_THREADS_PER_CORE";
// What launchers pass to their ranks under those prefixes: no setting of the user's, and different in each
// run.
constexpr std::string_view internal_prefixes =
    "OMPI_MCA_orte_ OMPI_MCA_ess OMPI_MCA_pmix OMPI_MCA_plm OMPI_MCA_initial_wdir OMPI_MCA_shmem_RUNTIME "
    "OMPI_MCA_num_procs OMPI_MCA_cpu_type OMPI_MCA_mca_base_env MPIR_CVAR_CH3_INTERFACE_HOSTNAME I_MPI_INFO_ "
    "I_MPI_PIN_INFO I_MPI_PIN_MAPPING I_MPI_MPIRUN I_MPI_HYDRA_TOPOLIB";

// How the names of settings end that choose among transports, devices, algorithms or placements.
constexpr std::string_view choice_endings =
    "_MCA_BTL _MCA_PML _MCA_MTL _MCA_OSC _MCA_COLL _MCA_IO _MCA_TOPO _MCA_ROUTED _TLS _FABRICS _FABRICS_LIST "
    "_PROVIDER _NETMOD _DEVICES _HCA _IFACE _IF_INCLUDE _IF_EXCLUDE _MECHANISM _ALGORITHM _POLICY _BINDING "
    "_MAPPING _AFFINITY _PLACES _PROC_BIND _SCHEDULE _PIN_DOMAIN _PIN_ORDER _PIN_CELL _PROCESSOR_LIST "
    "_BOOTSTRAP _THREADING_LAYER _INTERFACE_LAYER _INSTRUCTIONS _CORETYPE";
// And of those that name a file or a folder. Looking for it could hang on a mount that the job never uses.
constexpr std::string_view path_endings = "_DIR _DIRECTORY _ROOT _PATH _LIBRARY _FILE _FILENAME";

bool has_harmless_meaning(std::string_view name, std::string_view value) {
  if (!is_alphanumeric(value, ".,:;^=_+-{}[]()*/ ") || value.find("://") != std::string_view::npos)
    return false;
  // A fix sets the one, and Slurm the other.
  if (name == "GLIBC_TUNABLES") return true;
  if (name == "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS") return value == "--external-launcher";
  const std::string upper = as_upper_case_name(name);
  const auto ends = [&](std::string_view ending) { return upper.ends_with(ending); };
  return is_setting(name) &&
         (name.starts_with("SLURM_") || std::ranges::any_of(pieces_of(choice_endings), ends) ||
          (value.starts_with('/') && value.find_first_of(" =") == std::string_view::npos &&
           std::ranges::any_of(pieces_of(path_endings), ends)));
}

}  // namespace

bool is_setting(std::string_view name) {
  const auto begins = [&](std::string_view prefix) { return name.starts_with(prefix); };
  return std::ranges::any_of(pieces_of(allowed_prefixes), begins) &&
         std::ranges::none_of(pieces_of(internal_prefixes), begins) && !names_a_secret(name);
}

std::string screened_value(std::string_view name, std::string_view value) {
  const bool is_kept = !names_a_secret(name) && (is_harmless(value) || has_harmless_meaning(name, value));
  return std::string(is_kept ? value : mask);
}

}  // namespace mpiwhy::formats::secrets
