#include "analyzer/advice/remedies.hpp"

#include <fmt/ranges.h>

#include "analyzer/launch/launcher.hpp"
#include "analyzer/model/words.hpp"

namespace mpiwhy::advice {
namespace {

using launch::LaunchSetting;

launch::Launcher launcher_of(const Job& job) { return {job.launcher, job.mpi}; }

Remedy remedy_of(const Job& job, const Fix& fix) { return {spelled(job, fix), fix}; }

Remedy wished(const Job& job, LaunchSetting setting, std::string otherwise, std::size_t first = 0,
              std::size_t second = 0) {
  Fix fix;
  return launcher_of(job).ask(fix, setting, std::to_string(first), std::to_string(second))
             ? remedy_of(job, fix)
             : Remedy{std::move(otherwise)};
}

// Also gives each variable its usual value, where one can be spelled: a site's files may set it too.
Remedy undone(const Job& job, const Settings& usual) {
  Fix fix;
  std::vector<std::string> named;
  for (const auto& [name, value] : usual) {
    const auto setting = job.settings.find(name);
    if (setting == job.settings.end() || setting->second == value) continue;
    fix.remove.push_back(name);
    if (!value.empty()) launcher_of(job).set(fix, name, value);
    const bool was_flag = job.launcher == LauncherKind::open_mpi && name.starts_with(launch::mca_prefix);
    named.push_back(
        was_flag ? fmt::format("`--mca {} {}`", name.substr(launch::mca_prefix.size()), setting->second)
                 : fmt::format("`{}={}`", name, setting->second));
  }
  return named.empty() ? Remedy() : Remedy{"without " + words::list(named), fix};
}

std::string setting_of(const Job& job, const char* name) {
  const auto found = job.settings.find(name);
  return found == job.settings.end() ? "" : found->second;
}

}  // namespace

std::string spelled(const Job& job, const Fix& fix) {
  std::vector<std::string> command;
  const bool passes_variables = !launcher_of(job).arguments(LaunchSetting::set_variable).empty();
  for (const auto& [name, value] : fix.environment) {
    if (!passes_variables) command.push_back(fmt::format("{}={}", name, value));
  }
  if (fix.launcher_args.empty())
    return command.empty() ? "" : fmt::format("`export {}`", words::command(command));
  command.emplace_back(launcher_of(job).program());
  command.insert(command.end(), fix.launcher_args.begin(), fix.launcher_args.end());
  return fmt::format("`{}`", words::command(command));
}

Remedy bind_to_cores(const Job& job) {
  return wished(job, LaunchSetting::bind_to_cores, "binding each rank to a core of its own");
}

Remedy unbind(const Job& job) { return wished(job, LaunchSetting::unbind, "ranks that are not bound"); }

Remedy physical_cores(const Job& job) {
  return wished(job, LaunchSetting::physical_cores, "binding the ranks to cores, not to hardware threads",
                job.ranks_per_host());
}

Remedy cores_per_rank(const Job& job, std::size_t cores) {
  return wished(job, LaunchSetting::cores_per_rank, fmt::format("{} cores for each rank", cores), cores,
                job.ranks_per_host());
}

Remedy ranks_per_host(const Job& job, std::size_t ranks) {
  return wished(job, LaunchSetting::ranks_per_host, words::counted(ranks, "rank") + " a host", ranks);
}

Remedy fewer_ranks(const Job& job, std::size_t per_host) {
  Remedy remedy = ranks_per_host(job, per_host);
  if (!remedy.fix) return remedy;
  const std::uint32_t ranks = per_host * job.hosts.size();
  launcher_of(job).ask(*remedy.fix, LaunchSetting::ranks, std::to_string(ranks));
  remedy.fix->ranks = ranks;
  return remedy_of(job, *remedy.fix);
}

Remedy consecutive_ranks_together(const Job& job) {
  return wished(job, LaunchSetting::consecutive_ranks_together, "placing consecutive ranks on the same host",
                job.ranks_per_host());
}

Remedy one_host(const Job& job, std::size_t threads) {
  const std::string ranks = std::to_string(job.ranks.size());
  Fix fix;
  if (!launcher_of(job).ask(fix, LaunchSetting::one_host, ranks)) return {ranks + " ranks on one host"};
  // Past its slots, Open MPI would not bind by itself.
  if (job.launcher == LauncherKind::open_mpi)
    launcher_of(job).ask(fix, threads > 1 ? LaunchSetting::unbind : LaunchSetting::bind_to_cores);
  launcher_of(job).ask(fix, LaunchSetting::ranks, ranks);
  return remedy_of(job, fix);
}

Remedy set_variables(const Job& job, const Settings& settings) {
  Fix fix;
  for (const auto& [name, value] : settings) launcher_of(job).set(fix, name, value);
  return remedy_of(job, fix);
}

Remedy threads(const Job& job, std::size_t count) {
  Settings settings{{"OMP_NUM_THREADS", std::to_string(count)}};
  for (const char* name : {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"}) {
    if (job.settings.contains(name)) settings.emplace_back(name, std::to_string(count));
  }
  return set_variables(job, settings);
}

Remedy unbound_threads(const Job& job) {
  Remedy remedy = undone(
      job,
      {{"GOMP_CPU_AFFINITY", ""}, {"KMP_AFFINITY", "none"}, {"OMP_PLACES", ""}, {"OMP_PROC_BIND", "false"}});
  if (remedy.fix && !remedy.fix->environment.contains("OMP_PROC_BIND"))
    launcher_of(job).set(*remedy.fix, "OMP_PROC_BIND", "false");
  return remedy;
}

// Open MPI ignores `btl` under its other layers, and the others' settings under `ob1`.
Remedy any_transport(const Job& job) {
  const std::string layer = setting_of(job, "OMPI_MCA_pml");
  Settings usual;
  if (job.mpi == MpiFamily::open_mpi && layer != "ucx" && layer != "cm") {
    // From version 5, `vader` is another name of `sm`.
    usual.emplace_back("OMPI_MCA_btl", "self,vader,tcp");
    if (job.hosts.size() > 1 && job.hosts[0].rdma_port)
      usual = {{"OMPI_MCA_btl", ""}, {"OMPI_MCA_pml", layer == "ob1" ? "" : layer}};
  }
  if (job.mpi != MpiFamily::open_mpi || layer != "ob1") {
    usual.insert(usual.end(), {{"UCX_TLS", "all"}, {"FI_PROVIDER", ""}});
    if (job.hosts.size() > 1) usual.emplace_back("UCX_NET_DEVICES", "all");
  }
  if (job.mpi == MpiFamily::intel)
    usual.insert(usual.end(), {{"I_MPI_FABRICS", "shm:ofi"}, {"I_MPI_OFI_PROVIDER", ""}});
  if (job.mpi != MpiFamily::open_mpi)
    usual.insert(usual.end(), {{"MPIR_CVAR_NOLOCAL", "0"}, {"MPIR_CVAR_NO_LOCAL", "0"}});
  return undone(job, usual);
}

Remedy usual_algorithms(const Job& job) {
  Settings usual;
  for (const auto& [name, value] : job.settings) {
    if (name.starts_with("MPIR_CVAR_") && name.ends_with("_ALGORITHM")) usual.emplace_back(name, "auto");
    if (name.starts_with("I_MPI_ADJUST_")) usual.emplace_back(name, "0");
    if (name.starts_with("OMPI_MCA_coll"))
      usual.emplace_back(name, name.ends_with("use_dynamic_rules") ? "0" : "");
  }
  return undone(job, usual);
}

std::string other_algorithm(const Job& job, std::string_view function) {
  std::string name(function.substr(function.find('_') + 1));
  for (char& letter : name)
    letter = static_cast<char>(job.mpi == MpiFamily::open_mpi ? std::tolower(letter) : std::toupper(letter));
  switch (job.mpi) {
    case MpiFamily::open_mpi:
      return fmt::format(
          "others, with `--mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_{}_algorithm N`", name);
    case MpiFamily::intel: return fmt::format("others, with I_MPI_ADJUST_{}", name);
    case MpiFamily::unknown: return "the others that your MPI has";
    default: return fmt::format("others, with MPIR_CVAR_{}_INTRA_ALGORITHM", name);
  }
}

std::string avoid_hosts(const Job& job, std::span<const std::string> hosts) {
  if (job.launcher != LauncherKind::srun) return "another host in place of " + words::list(hosts);
  return fmt::format("`sbatch {}`", words::shell_word(fmt::format("--exclude={}", fmt::join(hosts, ","))));
}

std::string whole_hosts(const Job& job) {
  return job.launcher == LauncherKind::srun ? "whole hosts (`sbatch --exclusive`)"
                                            : "hosts that nobody else is using";
}

std::string show_transport(const Job& job) {
  if (job.mpi == MpiFamily::open_mpi) return set_variables(job, {{"OMPI_MCA_pml_base_verbose", "10"}}).text;
  return job.mpi == MpiFamily::intel ? set_variables(job, {{"I_MPI_DEBUG", "5"}}).text
                                     : "your MPI's verbose mode";
}

std::string other_start(const Job& job) {
  if (job.launcher != LauncherKind::srun) return "another launcher on the same hosts";
  const bool may_try_pmix =
      job.mpi == MpiFamily::open_mpi && !setting_of(job, "SLURM_MPI_TYPE").starts_with("pmix");
  return fmt::format("`mpirun` in the same allocation{}",
                     may_try_pmix ? ", or `srun --mpi=pmix` if `srun --mpi=list` has it" : "");
}

}  // namespace mpiwhy::advice
