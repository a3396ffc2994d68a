#include "interposer/host/launch.hpp"

#include <unistd.h>

#include <algorithm>

#include "formats/folder/ownership.hpp"
#include "formats/journal/options.hpp"
#include "interposer/host/clock.hpp"
#include "interposer/host/facts.hpp"
#include "interposer/host/own_thread.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {
namespace {

struct Ancestor {
  int id;
  std::vector<std::string> command;
};

// The parent first.
std::vector<Ancestor> ancestors() {
  std::vector<Ancestor> found;
  for (int id = getppid(); id > 0 && found.size() < 16;) {
    const std::string folder = "/proc/" + std::to_string(id);
    found.push_back({id, split(read_file(folder + "/cmdline"), '\0')});
    id = static_cast<int>(to_number(text_after(read_file(folder + "/status"), "\nPPid")));
  }
  std::erase_if(found, [](const Ancestor& ancestor) { return ancestor.command.empty(); });
  return found;
}

// Hydra puts no job id in the environment. But every host's proxy is told the same port to call back.
std::string hydra_job() {
  for (const auto& [id, words] : ancestors()) {
    std::string job;
    for (std::size_t index = 1; index + 1 < words.size(); ++index) {
      if (words[index] == "--control-port" || words[index] == "--pgid") job += words[index + 1] + ' ';
    }
    if (!job.empty() && base_name(words[0]).starts_with("hydra_pmi_proxy")) return job;
  }
  return {};
}

// Only from this host, as another's clock may be wrong. srun is no ancestor of its ranks.
std::optional<std::int64_t> launchers_start_ns() {
  const std::string launched = variable(journal::launched_variable);
  if (launched.ends_with('@' + host_name()))
    return to_number(launched) - read_nanoseconds(CLOCK_REALTIME) + read_nanoseconds(CLOCK_MONOTONIC);
  for (const auto& [id, words] : ancestors()) {
    const auto identity = journal::is_launcher(words[0]) ? formats::folder::identify(id) : std::nullopt;
    if (identity) return start_ns_of(*identity);
  }
  return std::nullopt;
}

std::int64_t number_in(const char* name) { return to_number(variable(name)); }

// Innermost launcher first: mpirun and Hydra start their daemons with srun when they run under Slurm.
Launch launch_in_environment() {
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

}  // namespace

Launch read_launch() {
  Launch launch = launch_in_environment();
  launch.started_ns = launchers_start_ns();
  launch.speaks_for_host = number_in(launch.launcher == "mpirun"  ? "OMPI_COMM_WORLD_LOCAL_RANK"
                                     : launch.launcher == "hydra" ? "MPI_LOCALRANKID"
                                     : launch.launcher == "srun"  ? "SLURM_LOCALID"
                                                                  : "PALS_LOCAL_RANKID") == 0;
  launch.ranks_on_host = std::max(number_in("OMPI_COMM_WORLD_LOCAL_SIZE"), number_in("MPI_LOCALNRANKS"));
  if (launch.ranks_on_host <= 0) launch.ranks_on_host = std::min(launch.ranks, sysconf(_SC_NPROCESSORS_ONLN));
  return launch;
}

// Its writer thread has its first journal open.
std::string work_folder_of_starter() {
  for (const Ancestor& ancestor : ancestors()) {
    const std::string tasks = "/proc/" + std::to_string(ancestor.id) + "/task/";
    for (const std::string& thread : list_folder(tasks)) {
      if (!OwnThread::is_ours(tasks + thread)) continue;
      const std::string file = read_link(tasks + thread + "/fd/0");
      if (file.ends_with(".0.journal")) return file.substr(0, file.rfind('/'));
    }
  }
  return {};
}

}  // namespace mpiwhy::interposer
