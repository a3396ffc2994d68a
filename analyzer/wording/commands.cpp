#include "analyzer/wording/commands.hpp"

#include <fmt/ranges.h>

#include "analyzer/advice/remedies.hpp"
#include "analyzer/launch/launcher.hpp"
#include "analyzer/model/algorithms.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::wording {

std::string spelled(const Job& job, const Fix& fix) {
  const launch::Launcher launcher{job.launcher, job.mpi};
  std::vector<std::string> command;
  const bool passes_variables = !launcher.arguments(launch::LaunchSetting::set_variable).empty();
  for (const auto& [name, value] : fix.environment) {
    if (!passes_variables) command.push_back(fmt::format("{}={}", name, value));
  }
  if (fix.launcher_args.empty())
    return command.empty() ? "" : fmt::format("`export {}`", words::command(command));
  command.emplace_back(launcher.program());
  command.insert(command.end(), fix.launcher_args.begin(), fix.launcher_args.end());
  return fmt::format("`{}`", words::command(command));
}

std::string without(const Job& job, const Fix& fix) {
  std::vector<std::string> named;
  for (const std::string& name : fix.remove) {
    const std::string value = job.setting(name).value_or("");
    const bool was_flag = job.launcher == LauncherKind::open_mpi && name.starts_with(launch::mca_prefix);
    named.push_back(was_flag ? fmt::format("`--mca {} {}`", name.substr(launch::mca_prefix.size()), value)
                             : fmt::format("`{}={}`", name, value));
  }
  return "without " + words::list(named);
}

std::string spelled(const Run& run, const Remedy& remedy) {
  if (remedy.fix)
    return remedy.action == Action::undo_settings ? without(*run.job, *remedy.fix)
                                                  : spelled(*run.job, *remedy.fix);
  switch (remedy.action) {
    case Action::bind_to_cores: return "binding each rank to a core of its own";
    case Action::unbind: return "ranks that are not bound";
    case Action::physical_cores: return "binding the ranks to cores, not to hardware threads";
    case Action::cores_per_rank: return fmt::format("{} cores for each rank", remedy.count);
    case Action::ranks_per_machine: return words::counted(remedy.count, "rank") + " on these hosts together";
    case Action::consecutive_ranks_together: return "placing consecutive ranks on the same host";
    case Action::spread_over_sockets: return words::counted(remedy.count, "rank") + " on each socket";
    case Action::one_host: return fmt::format("{} ranks on one host", remedy.count);
    case Action::rank_map:
      return fmt::format("the map that `mpiwhy predict {} --rankfile FILE` writes",
                         words::shell_word(run.name));
    // The actions that only set variables always have a fix.
    default: return words::counted(remedy.count, "rank") + " a host";
  }
}

std::string other_algorithm(const Job& job, std::string_view function) {
  const auto setting = algorithm_setting(job.mpi, function);
  if (!setting) return "the others that your MPI has";
  if (job.mpi != MpiFamily::open_mpi) return "others, with " + *setting;
  return fmt::format("others, with `--mca coll_tuned_use_dynamic_rules 1 --mca {} N`",
                     setting->substr(launch::mca_prefix.size()));
}

std::string avoid_hosts(const Job& job, std::span<const std::string> hosts, std::size_t name_width) {
  if (job.launcher != LauncherKind::srun)
    return fmt::format("{} in place of {}", hosts.size() == 1 ? "another host" : "other hosts",
                       phrases::few_names(hosts, name_width));
  return fmt::format("`sbatch {}`", words::shell_word(fmt::format("--exclude={}", fmt::join(hosts, ","))));
}

std::string whole_hosts(const Job& job) {
  return job.launcher == LauncherKind::srun ? "whole hosts (`sbatch --exclusive`)"
                                            : "hosts that nobody else is using";
}

std::string show_transport(const Job& job) {
  if (job.mpi == MpiFamily::open_mpi)
    return spelled(job, advice::variables(job, {{"OMPI_MCA_pml_base_verbose", "10"}}));
  return job.mpi == MpiFamily::intel ? spelled(job, advice::variables(job, {{"I_MPI_DEBUG", "5"}}))
                                     : "your MPI's verbose mode";
}

std::string other_start(const Job& job) {
  if (job.launcher != LauncherKind::srun) return "another launcher on the same hosts";
  const bool may_try_pmix =
      job.mpi == MpiFamily::open_mpi && !job.setting("SLURM_MPI_TYPE").value_or("").starts_with("pmix");
  return fmt::format("`mpirun` in the same allocation{}",
                     may_try_pmix ? ", or `srun --mpi=pmix` if `srun --mpi=list` has it" : "");
}

}  // namespace mpiwhy::wording
