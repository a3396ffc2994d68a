#include "interposer/core/launch.hpp"

#include <unistd.h>

#include "interposer/core/system.hpp"

namespace mpiwhy::interposer {
namespace {

// Hydra puts no job id in the environment. But every host's proxy is told the same port to call back.
std::string hydra_job() {
  std::string process = std::to_string(getppid());
  for (int generation = 0; generation < 16 && to_number(process) > 0; ++generation) {
    const std::string folder = std::string("/proc/").append(process);
    const auto words = split(read_file(folder + "/cmdline"), '\0');
    std::string job;
    for (std::size_t index = 1; index + 1 < words.size(); ++index) {
      if (words[index] == "--control-port" || words[index] == "--pgid") job += words[index + 1] + ' ';
    }
    if (!job.empty() && base_name(words[0]).starts_with("hydra_pmi_proxy")) return job;
    process = text_after(read_file(folder + "/status"), "\nPPid");
  }
  return {};
}

std::int64_t number_in(const char* name) { return to_number(variable(name)); }

}  // namespace

// Innermost launcher first: mpirun and Hydra start their daemons with srun when they run under Slurm.
Launch read_launch() {
  if (number_in("OMPI_COMM_WORLD_SIZE") > 0) {
    return {"mpirun", number_in("OMPI_COMM_WORLD_RANK"), number_in("OMPI_COMM_WORLD_SIZE"),
            variable("PMIX_NAMESPACE") + variable("OMPI_MCA_orte_precondition_transports"),
            number_in("OMPI_NUM_APP_CTX") > 1};
  }
  if (number_in("MPI_LOCALNRANKS") > 0) {
    const std::string intel_job = variable("I_MPI_HYDRA_UUID");
    return {"hydra", number_in("PMI_RANK"), number_in("PMI_SIZE"),
            intel_job.empty() ? hydra_job() : intel_job};
  }
  if (number_in("SLURM_STEP_NUM_TASKS") > 0) {
    // A requeued job keeps its id, and counts its steps from 0 again.
    return {
        "srun", number_in("SLURM_PROCID"), number_in("SLURM_STEP_NUM_TASKS"),
        variable("SLURM_JOB_ID") + '.' + variable("SLURM_STEP_ID") + '.' + variable("SLURM_RESTART_COUNT")};
  }
  return {.job = variable("PMIX_NAMESPACE") + variable("PALS_APID") + variable("FLUX_JOB_ID")};
}

}  // namespace mpiwhy::interposer
