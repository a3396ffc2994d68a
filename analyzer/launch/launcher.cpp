#include "analyzer/launch/launcher.hpp"

#include <fmt/format.h>

#include <array>
#include <sstream>

namespace mpiwhy::launch {
namespace {

// For srun, Open MPI's mpirun, Hydra, and Intel's Hydra.
using Row = std::array<const char*, 4>;

Row patterns_for(Wish wish) {
  switch (wish) {
    case Wish::bind_to_cores:
      return {"--cpu-bind=cores", "--bind-to core", "-bind-to core",
              "-genv I_MPI_PIN=1 -genv I_MPI_PIN_DOMAIN=core"};
    case Wish::cores_per_rank:
      return {"--cpus-per-task={0}", "--map-by slot:PE={0}", "-bind-to core:{0}",
              "-genv I_MPI_PIN_DOMAIN={0}"};
    case Wish::ranks_per_host:
      return {"--ntasks-per-node={0}", "--map-by ppr:{0}:node", "-ppn {0}", "-ppn {0}"};
    case Wish::consecutive_ranks_together:
      return {"--distribution=block", "--map-by core", "-ppn {0}", "-ppn {0}"};
    case Wish::set_variable: return {"--export=ALL,{0}={1}", "-x {0}={1}", "-genv {0} {1}", "-genv {0} {1}"};
    case Wish::set_open_mpi_parameter: return {"", "--mca {0} {1}", "", ""};
    case Wish::avoid_hosts: return {"--exclude={0}", "", "", ""};
    case Wish::quickest_start: break;
  }
  return {"--mpi=pmix", "", "", ""};
}

const char* own_in(const Row& row, const Launcher& launcher) {
  if (launcher.kind == LauncherKind::hydra) return row[launcher.mpi == MpiFamily::intel ? 3 : 2];
  return launcher.kind == LauncherKind::unknown ? "" : row[launcher.kind == LauncherKind::srun ? 0 : 1];
}

}  // namespace

std::string_view Launcher::program() const { return own_in({"srun", "mpirun", "mpiexec", "mpirun"}, *this); }

// Split first, so that a value stays one argument whatever it holds.
std::vector<std::string> Launcher::arguments(Wish wish, std::string_view first,
                                             std::string_view second) const {
  std::vector<std::string> filled;
  std::istringstream words(own_in(patterns_for(wish), *this));
  for (std::string word; words >> word;) filled.push_back(fmt::format(fmt::runtime(word), first, second));
  return filled;
}

}  // namespace mpiwhy::launch
