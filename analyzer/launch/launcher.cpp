#include "analyzer/launch/launcher.hpp"

#include <fmt/format.h>

#include <array>
#include <sstream>

namespace mpiwhy::launch {
namespace {

// For srun, Open MPI's mpirun, Hydra, and Intel's Hydra.
using Row = std::array<const char*, 4>;

// Under Slurm, Intel MPI ignores -ppn without this.
constexpr const char* intel_per_host = "-genv I_MPI_JOB_RESPECT_PROCESS_PLACEMENT 0 -ppn {0}";

Row patterns_for(LaunchSetting setting) {
  switch (setting) {
    case LaunchSetting::bind_to_cores:
      return {"--cpu-bind=cores", "--bind-to core", "-bind-to core",
              "-genv I_MPI_PIN 1 -genv I_MPI_PIN_DOMAIN core"};
    case LaunchSetting::unbind:
      return {"--cpu-bind=none", "--bind-to none", "-bind-to none", "-genv I_MPI_PIN 0"};
    case LaunchSetting::physical_cores:
      return {"--hint=nomultithread", "--map-by ppr:{0}:node --bind-to core", "-bind-to core",
              "-genv I_MPI_PIN_DOMAIN core"};
    case LaunchSetting::cores_per_rank:
      return {"--cpus-per-task={0}", "--map-by ppr:{1}:node:PE={0} --bind-to core", "-bind-to core:{0}",
              "-genv I_MPI_PIN_DOMAIN {0}"};
    case LaunchSetting::ranks: return {"--ntasks={0}", "-np {0}", "-np {0}", "-np {0}"};
    case LaunchSetting::host_count: return {"--nodes={0}", "", "", ""};
    case LaunchSetting::hosts: return {"--nodelist={0}", "--host {1}", "-hosts {0}", "-hosts {0}"};
    case LaunchSetting::ranks_per_host:
      return {"--ntasks-per-node={0}", "--map-by ppr:{0}:node", "-ppn {0}", intel_per_host};
    case LaunchSetting::consecutive_ranks_together:
      return {"--distribution=block", "--map-by ppr:{0}:node", "-ppn {0}", intel_per_host};
    case LaunchSetting::spread_over_sockets:
      return {"--distribution=block:cyclic", "--map-by ppr:{0}:socket --bind-to core",
              "-map-by socket -bind-to core", "-genv I_MPI_PIN_ORDER scatter"};
    // Open MPI's host list may grant fewer slots than the host has cores.
    case LaunchSetting::one_host:
      return {"--nodes=1 --ntasks-per-node={0}", "--map-by ppr:{0}:node:OVERSUBSCRIBE", "-ppn {0}",
              intel_per_host};
    // The second keeps to the GPUs of a rank's own socket.
    case LaunchSetting::gpu_for_each_rank: return {"--gpu-bind=per_task:1", "", "", ""};
    case LaunchSetting::ranks_per_gpu: return {"--gpu-bind=single:{0}", "", "", ""};
    // srun passes its environment on, which also beats a value in --export.
    case LaunchSetting::set_variable: return {"", "-x {0}={1}", "-genv {0} {1}", "-genv {0} {1}"};
    case LaunchSetting::set_open_mpi_parameter: break;
  }
  return {"", "--mca {0} {1}", "", ""};
}

const char* own_in(const Row& row, const Launcher& launcher) {
  if (launcher.kind == LauncherKind::hydra) return row[launcher.mpi == MpiFamily::intel ? 3 : 2];
  return launcher.kind == LauncherKind::unknown ? "" : row[launcher.kind == LauncherKind::srun ? 0 : 1];
}

}  // namespace

std::string_view Launcher::program() const { return own_in({"srun", "mpirun", "mpiexec", "mpirun"}, *this); }

// Split first, so that a value stays one argument whatever it holds.
std::vector<std::string> Launcher::arguments(LaunchSetting setting, std::string_view first,
                                             std::string_view second) const {
  std::vector<std::string> filled;
  std::istringstream words(own_in(patterns_for(setting), *this));
  for (std::string word; words >> word;) filled.push_back(fmt::format(fmt::runtime(word), first, second));
  return filled;
}

bool Launcher::ask(Fix& fix, LaunchSetting setting, std::string_view first, std::string_view second) const {
  const std::vector<std::string> more = arguments(setting, first, second);
  fix.launcher_args.insert(fix.launcher_args.end(), more.begin(), more.end());
  // Intel's launcher itself reads these.
  for (std::size_t i = 0; i + 2 < more.size(); ++i) {
    if (more[i] == "-genv") fix.environment[more[i + 1]] = more[i + 2];
  }
  return !more.empty();
}

void Launcher::set(Fix& fix, const std::string& name, const std::string& value) const {
  if (name.starts_with(mca_prefix) &&
      ask(fix, LaunchSetting::set_open_mpi_parameter, name.substr(mca_prefix.size()), value))
    return;
  fix.environment[name] = value;
  ask(fix, LaunchSetting::set_variable, name, value);
}

}  // namespace mpiwhy::launch
