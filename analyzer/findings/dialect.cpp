#include "analyzer/findings/dialect.hpp"

#include <fmt/format.h>

#include "analyzer/values/words.hpp"

namespace mpiwhy {

Dialect::Dialect(const Run& run)
    : family_(setup_of(run, property::mpi_family)),
      transport_named_(
          run.definitions
              ->property(run.ranks.front().rank, std::string(property::setting_prefix) + "OMPI_MCA_pml")
              .has_value()) {
  const std::string launcher = setup_of(run, property::launcher);
  if (launcher == "srun") launcher_ = Launcher::srun;
  if (launcher == "mpirun") launcher_ = Launcher::open_mpi;
  if (launcher == "hydra") launcher_ = family_ == "intelmpi" ? Launcher::intel_hydra : Launcher::hydra;
}

std::string Dialect::bind_to_cores() const {
  switch (launcher_) {
    case Launcher::srun: return "`srun --cpu-bind=cores`";
    case Launcher::open_mpi: return "`mpirun --bind-to core`";
    case Launcher::hydra: return "`mpiexec -bind-to core`";
    case Launcher::intel_hydra: return "`mpirun -genv I_MPI_PIN=1 -genv I_MPI_PIN_DOMAIN=core`";
    default: return "binding each rank to a core of its own";
  }
}

std::string Dialect::cores_per_rank(std::size_t cores) const {
  switch (launcher_) {
    case Launcher::srun: return fmt::format("`srun --cpus-per-task={}`", cores);
    case Launcher::open_mpi: return fmt::format("`mpirun --map-by slot:PE={}`", cores);
    case Launcher::hydra: return fmt::format("`mpiexec -bind-to core:{}`", cores);
    case Launcher::intel_hydra: return fmt::format("`mpirun -genv I_MPI_PIN_DOMAIN={}`", cores);
    default: return fmt::format("{} cores for each rank", cores);
  }
}

std::string Dialect::ranks_per_host(std::size_t ranks) const {
  switch (launcher_) {
    case Launcher::srun: return fmt::format("`srun --ntasks-per-node={}`", ranks);
    case Launcher::open_mpi: return fmt::format("`mpirun --map-by ppr:{}:node`", ranks);
    case Launcher::hydra: return fmt::format("`mpiexec -ppn {}`", ranks);
    case Launcher::intel_hydra: return fmt::format("`mpirun -ppn {}`", ranks);
    default: return fmt::format("{} a host", words::counted(ranks, "rank"));
  }
}

std::string Dialect::neighbours_together() const {
  switch (launcher_) {
    case Launcher::srun: return "`srun --distribution=block`";
    case Launcher::open_mpi: return "`mpirun --map-by core`";
    case Launcher::hydra: return "`mpiexec -ppn RANKS_PER_HOST`";
    case Launcher::intel_hydra: return "`mpirun -ppn RANKS_PER_HOST`";
    default: return "placing consecutive ranks on the same host";
  }
}

std::string Dialect::set_variable(std::string_view name, std::string_view value) const {
  switch (launcher_) {
    case Launcher::srun: return fmt::format("`srun --export=ALL,{}={}`", name, value);
    case Launcher::open_mpi: return fmt::format("`mpirun -x {}={}`", name, value);
    case Launcher::hydra:
    case Launcher::intel_hydra: return fmt::format("`mpiexec -genv {} {}`", name, value);
    default: return fmt::format("`export {}={}`", name, value);
  }
}

std::string Dialect::avoid_hosts(std::span<const std::string> hosts) const {
  if (launcher_ != Launcher::srun) return fmt::format("a host list without {}", words::list(hosts));
  return fmt::format("`srun --exclude={}`", words::shell_word(fmt::format("{}", fmt::join(hosts, ","))));
}

std::string Dialect::whole_hosts() const {
  return launcher_ == Launcher::srun ? "whole hosts (`sbatch --exclusive`)"
                                     : "hosts that nobody else is using";
}

std::string Dialect::shared_memory() const {
  if (family_ == "openmpi") {
    return fmt::format("{} (`sm` in place of `vader` from Open MPI 5)",
                       launcher_ == Launcher::open_mpi ? "`mpirun --mca btl self,vader,tcp`"
                                                       : "`export OMPI_MCA_btl=self,vader,tcp`");
  }
  if (family_ == "intelmpi") return set_variable("I_MPI_FABRICS", "shm:ofi");
  if (family_ == "mpich" || family_ == "mvapich") return "`unset MPIR_CVAR_NOLOCAL UCX_TLS FI_PROVIDER`";
  return "your MPI's shared-memory transport";
}

std::string Dialect::show_transport() const {
  if (family_ == "openmpi") return set_variable("OMPI_MCA_btl_base_verbose", "30");
  if (family_ == "intelmpi") return set_variable("I_MPI_DEBUG", "5");
  return "your MPI's verbose mode";
}

std::string Dialect::quicker_init() const {
  if (launcher_ == Launcher::srun)
    return "`srun --mpi=pmix` (see `srun --mpi=list`), or `mpirun` in the same allocation";
  if (family_ == "openmpi" && !transport_named_) {
    return "naming the transport, so that Open MPI does not probe the others (`mpirun --mca pml ob1`, or "
           "`ucx` "
           "on InfiniBand)";
  }
  return "another launcher on the same hosts";
}

}  // namespace mpiwhy
